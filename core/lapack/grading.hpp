// Keeping graded matrices from the reductions. Where rows or columns differ widely in size, the digits that
// small values keep depend on every detail of a method, so only the program's own driver keeps its own.
#pragma once

#include "core/lapack/algorithm.hpp"

namespace offblas {

// A spread is the difference between the exponents of two rows or columns. Up to these, our errors follow
// LAPACK's value by value, as test/lapack/digits.py checks. The first holds for any result.
inline constexpr int narrow_spread = 5;

inline constexpr int any_spread = 1 << 16;

// Eigenproblems and SVDs bear more, once LAPACK too works by panels. In single precision,
// least_resolved_share() sets the limit.
constexpr int spread_for_spectra(const View& a) {
  constexpr Index least_order_for_panels = 128;
  if (std::min(a.rows(), a.cols()) < least_order_for_panels) return narrow_spread;
  return is_double(a.element()) ? 12 : 7;
}

class Grading {
 public:
  // For matrices of this shape.
  Grading(Workspace& workspace, Index rows, Index cols, int widest_spread);

  // That of the largest element. Throws Declined if the matrix is graded, or is not all finite.
  int exponent_if_even(Queue& queue, Host& host, const View& a) const;

  // Likewise, and makes `to` a copy that is divided by two to that.
  int copy_if_even(Queue& queue, Host& host, const View& to, const View& from) const;

 private:
  int exponent_if_rows_are_even(Queue& queue, Host& host, const View& a) const;

  int widest_spread_;
  View list_;
};

}  // namespace offblas
