// Calling the program's own LAPACK. The fronts read this, so libc is all that it may use.
#pragma once

#include <array>
#include <cstdio>

#include "core/untyped.hpp"

namespace offblas {

class OwnLapack {
 public:
  // No routine has more, with the hidden lengths of its letters.
  using Arguments = std::array<std::uintptr_t, 32>;
  using Find = void*(const void* library, const char* routine);
  using Call = void(void* function, const Arguments& arguments);

  OwnLapack() = default;
  OwnLapack(const void* library, Find* find, Call* call) : library_(library), find_(find), call_(call) {}

  // `name` is without its first letter.
  bool has(Element element, const char* name) const { return function(element, name) != nullptr; }

  // Pointers go as they are, and anything else by its address. An Index serves for an integer of either
  // width, since its low half comes first. Returns false if the library has no such routine.
  bool operator()(Element element, const char* name, const auto&... arguments) const {
    void* found = function(element, name);
    if (found == nullptr) return false;
    Arguments words{word_for(arguments)...};
    std::fill(words.begin() + sizeof...(arguments), words.end(), 1);
    call_(found, words);
    return true;
  }

 private:
  template <class T>
  static std::uintptr_t word_for(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::uintptr_t>(argument);
    } else {
      static_assert(std::is_same_v<T, Index> || std::is_same_v<T, char>);
      return reinterpret_cast<std::uintptr_t>(&argument);
    }
  }

  // A search takes long beside a small call, and a task makes the same one again and again.
  void* function(Element element, const char* name) const {
    Name wanted{};
    std::snprintf(wanted.data(), wanted.size(), "%c%s", element_letters[static_cast<size_t>(element)], name);
    if (wanted != last_name_) last_function_ = find_(library_, wanted.data());
    last_name_ = wanted;
    return last_function_;
  }

  using Name = std::array<char, 8>;

  const void* library_ = nullptr;
  Find* find_ = nullptr;
  Call* call_ = nullptr;
  mutable Name last_name_{};
  mutable void* last_function_ = nullptr;
};

}  // namespace offblas
