// How each parameter type of a description is passed in Fortran and in C, and how it is read.
#pragma once

#include <cstring>

#include "netlib_api/arguments.hpp"

namespace offblas {

template <class T>
struct Lazy;

template <class T>
struct Unwrapped {
  using Type = T;
};

template <class T>
struct Unwrapped<Checked<T>> : Unwrapped<T> {};

template <class T>
struct Unwrapped<Lazy<T>> : Unwrapped<T> {};

template <class P>
using Plain = typename Unwrapped<P>::Type;

template <class P>
concept Option = std::is_enum_v<Plain<P>>;

template <class P>
concept Integer = std::is_same_v<Plain<P>, Index> || std::is_same_v<P, Size> || std::is_same_v<P, Stride> ||
    std::is_same_v<Plain<P>, WorkSize>;

template <class P>
concept Scalar = std::is_floating_point_v<P> || Complex<P> || std::is_same_v<P, Half>;

// An integer's width is only known at run time. In C, one of either width takes a 64-bit register or stack
// slot, and is forwarded with whatever its upper half holds.
template <bool in_c, class P>
using Passed = std::conditional_t<
    std::is_pointer_v<P>, P,
    std::conditional_t<
        Option<P>, std::conditional_t<in_c, int, const char*>,
        std::conditional_t<Integer<P>, std::conditional_t<in_c, Index, const void*>,
                           std::conditional_t<in_c && !Complex<Plain<P>>, Plain<P>, const Plain<P>*>>>>;

class Decoder {
 public:
  explicit Decoder(bool wide) : wide_(wide) {}

  // Gives every scalar a value that leaves the call all of its work. The reference reads none before a call
  // has passed its checks and has something to do, so until then their pointers may be anything.
  Decoder without_scalars() const {
    Decoder other(wide_);
    other.reads_scalars_ = false;
    return other;
  }

  Faults faults() const { return faults_; }

  // Given the first of a routine's workspace sizes. If that asks for the optimal ones, the others are not
  // read.
  void look_for_a_query(const void* first_size) { is_a_query_ = integer(first_size) == query_size; }
  bool is_a_query() const { return is_a_query_; }

  // Of a Lazy argument.
  bool has_read(int position) const { return (lazy_reads_ >> position & 1) != 0; }

  template <class P>
  P decode(auto passed, int position) {
    if constexpr (std::is_same_v<P, Checked<Plain<P>>>) {
      return {decode<Plain<P>>(passed, position), &faults_, position};
    } else if constexpr (std::is_same_v<P, Lazy<Plain<P>>>) {
      return {passed, this, position};
    } else if constexpr (Option<P>) {
      return option<P>(passed, position);
    } else if constexpr (std::is_same_v<P, WorkSize>) {
      return {is_a_query_ ? query_size : integer(passed)};
    } else if constexpr (Integer<P>) {
      const Index value = integer(passed);
      const bool valid = std::is_same_v<P, Size> ? value >= 0 : !std::is_same_v<P, Stride> || value != 0;
      faults_ |= Faults{!valid} << position;
      return P{value};
    } else if constexpr (std::is_same_v<P, decltype(passed)>) {
      return passed;
    } else {
      return reads_scalars_ ? *passed : two<P>;
    }
  }

  Index integer(Index passed) const { return wide_ ? passed : static_cast<std::int32_t>(passed); }

  Index integer(const void* array, Index at = 0) const {
    return wide_ ? static_cast<const Index*>(array)[at] : static_cast<const std::int32_t*>(array)[at];
  }

 private:
  template <class T>
  friend struct Lazy;

  template <class P>
  static constexpr P two = [] {
    if constexpr (std::is_same_v<P, Half>)
      return Half{0x4000};
    else
      return P(2);
  }();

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
  bool reads_scalars_ = true;
  bool is_a_query_ = false;
  Faults faults_ = 0;
  std::uint32_t lazy_reads_ = 0;
};

// An argument that the reference reads or not by the values of others. So its description decides.
template <class T>
struct Lazy {
  T operator*() const {
    decoder->lazy_reads_ |= 1U << position;
    const auto read = [&]<class Way>(Way way) -> T {
      if constexpr (std::is_same_v<T, Index>)
        return decoder->integer(way);
      else if constexpr (std::is_pointer_v<Way>)
        return *way;
      else
        return way;
    };
    return std::visit(read, passed);
  }

  std::variant<Passed<false, T>, T> passed;
  Decoder* decoder;
  int position;
};

}  // namespace offblas
