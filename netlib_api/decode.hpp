// How each parameter type of a description is passed in Fortran and in C, and how it is read.
#pragma once

#include <cstring>

#include "netlib_api/arguments.hpp"

namespace offblas {

template <class T>
struct Unchecked {
  using Type = T;
};

template <class T>
struct Unchecked<Checked<T>> {
  using Type = T;
};

template <class P>
concept Option = std::is_enum_v<typename Unchecked<P>::Type>;

template <class P>
concept Integer = std::is_same_v<P, Index> || std::is_same_v<P, Size> || std::is_same_v<P, Stride> ||
    std::is_same_v<P, Leading> || std::is_same_v<typename Unchecked<P>::Type, WorkSize> ||
    std::is_same_v<typename Unchecked<P>::Type, Ordinal>;

// An integer's width is only known at run time. In C, one of either width takes a 64-bit register or stack
// slot, and is forwarded with whatever its upper half holds.
template <bool in_c, class P>
using Passed = std::conditional_t<
    std::is_pointer_v<P>, P,
    std::conditional_t<Option<P>, std::conditional_t<in_c, int, const char*>,
                       std::conditional_t<Integer<P>, std::conditional_t<in_c, Index, const void*>,
                                          std::conditional_t<in_c && !Complex<P>, P, const P*>>>>;

class Decoder {
 public:
  explicit Decoder(bool wide) : wide_(wide) {}

  Faults faults() const { return faults_; }

  template <class P>
  P decode(auto passed, int position) {
    using Plain = typename Unchecked<P>::Type;
    if constexpr (!std::is_same_v<P, Plain>) {
      return {decode<Plain>(passed, position), &faults_, position};
    } else if constexpr (Option<P>) {
      return option<P>(passed, position);
    } else if constexpr (std::is_same_v<P, Ordinal>) {
      return {passed != nullptr ? integer(passed) : 0};
    } else if constexpr (Integer<P>) {
      const Index value = integer(passed);
      const bool valid = std::is_same_v<P, Size> ? value >= 0 : !std::is_same_v<P, Stride> || value != 0;
      faults_ |= Faults{!valid} << position;
      return P{value};
    } else if constexpr (std::is_same_v<P, decltype(passed)>) {
      return passed;
    } else {
      return *passed;
    }
  }

  Index integer(Index passed) const { return wide_ ? passed : static_cast<std::int32_t>(passed); }

  Index integer(const void* array, Index at = 0) const {
    return wide_ ? static_cast<const Index*>(array)[at] : static_cast<const std::int32_t*>(array)[at];
  }

 private:
  template <class P>
  P option(int code, int position) {
    constexpr Spelling spelling = spelling_of(P{});
    const bool valid = static_cast<unsigned>(code) - spelling.first_code < spelling.letters.size();
    faults_ |= Faults{!valid} << position;
    return static_cast<P>(code);
  }

  template <class P>
  P option(const char* letter, int position) {
    constexpr Spelling spelling = spelling_of(P{});
    const char upper = static_cast<char>(*letter & ~0x20);
    int code = 0;
    for (int i = 0; i < std::ssize(spelling.letters); ++i)
      code = (spelling.letters[i] & ~0x20) == upper ? spelling.first_code + i : code;
    return option<P>(code, position);
  }

  bool wide_;
  Faults faults_ = 0;
};

}  // namespace offblas
