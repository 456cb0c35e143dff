// The parameter types that descriptions are written in. Each type says how its argument is checked.
#pragma once

#include <string_view>

#include "core/operation.hpp"

namespace offblas {

// Each option has CBLAS's codes, and in Fortran the letters of its spelling, in the same order.
enum class Layout { row_major = 101, column_major };  // Fortran has no such argument,
enum class Order { row_major = 101, column_major };   // except in the extensions that take this.
enum class Trans { none = 111, transpose, conjugate_transpose };
enum class CopyTrans { none = 111, transpose, conjugate_transpose, conjugate };
enum class Uplo { upper = 121, lower };
enum class Diag { non_unit = 131, unit };
enum class Side { left = 141, right };

// Only LAPACK has these.
enum class Job { values = 1, vectors };
enum class Selection { all = 1, by_value, by_number };
enum class SvdJob { all = 1, some, overwrite, none };
enum class Norm { one = 1, digit_one, infinity };
enum class Balancing { none = 1, permute, scale, both };
enum class Sense { none = 1, values, vectors, both };  // Of what condition numbers are wanted.
enum class Sort { none = 1, selected };
enum class SchurJob { values = 1, form };
enum class Basis { none = 1, identity, given };

struct Spelling {
  int first_code;
  std::string_view letters;
};

constexpr Spelling spelling_of(Layout /*type*/) { return {101, "RC"}; }
constexpr Spelling spelling_of(Order /*type*/) { return {101, "RC"}; }
constexpr Spelling spelling_of(Trans /*type*/) { return {111, "NTC"}; }
constexpr Spelling spelling_of(CopyTrans /*type*/) { return {111, "NTCR"}; }
constexpr Spelling spelling_of(Uplo /*type*/) { return {121, "UL"}; }
constexpr Spelling spelling_of(Diag /*type*/) { return {131, "NU"}; }
constexpr Spelling spelling_of(Side /*type*/) { return {141, "LR"}; }
constexpr Spelling spelling_of(Job /*type*/) { return {1, "NV"}; }
constexpr Spelling spelling_of(Selection /*type*/) { return {1, "AVI"}; }
constexpr Spelling spelling_of(SvdJob /*type*/) { return {1, "ASON"}; }
constexpr Spelling spelling_of(Norm /*type*/) { return {1, "O1I"}; }
constexpr Spelling spelling_of(Balancing /*type*/) { return {1, "NPSB"}; }
constexpr Spelling spelling_of(Sense /*type*/) { return {1, "NEVB"}; }
constexpr Spelling spelling_of(Sort /*type*/) { return {1, "NS"}; }
constexpr Spelling spelling_of(SchurJob /*type*/) { return {1, "ES"}; }
constexpr Spelling spelling_of(Basis /*type*/) { return {1, "NIV"}; }

template <class Option>
constexpr char letter_of(Option option) {
  return spelling_of(option).letters[static_cast<int>(option) - spelling_of(option).first_code];
}

// The arguments that failed their checks, a bit for each position in the Fortran call. Bit 0 is the layout.
using Faults = std::uint32_t;

// An argument that only its description can check.
template <class T>
struct Checked {
  T value;
  Faults* faults;
  int position;

  void require(bool condition) const { *faults |= Faults{!condition} << position; }
};

using Leading = Checked<Index>;

// Not negative.
struct Size {
  Index value;
  constexpr operator Index() const { return value; }
};

// Not zero. A plain Index is not checked.
struct Stride {
  Index value;
  constexpr operator Index() const { return value; }
};

// LAPACK's `lwork`, and the value of it that asks for the optimal one.
struct WorkSize {
  Index value;
};

inline constexpr Index query_size = -1;

// What a description may give besides an operation: a reduction, and what to return of it.
template <class Result, class Sum = Result>
struct Total {
  Reduction reduction;
  double start = 0;
};

struct Position {
  Reduction reduction;
};

// A map whose output lies on its input in another arrangement.
struct Rearrangement {
  Map map;
};

}  // namespace offblas
