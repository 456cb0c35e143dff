// The reciprocal of a condition number, estimated from factors.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

struct Condition {
  // A is viewed as the family that solves by such factors views it.
  enum class Factors : std::uint8_t { lu, cholesky, triangle, indefinite };

  View a;
  Factors factors;
  View reciprocal;
  View witness;          // The inverse times the vector that gave the estimate.
  double norm = 1;       // Of the matrix. A triangle's own is measured.
  bool by_rows = false;  // The norm is the largest sum of a row, and not of a column.
  View pivots{};

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.reciprocal, write_only);
    visit(task.witness, write_only);
    visit(task.a, read_only);
    visit(task.pivots, read_only);
  }

  constexpr Cost cost() const {
    if (norm == 0) return {};
    constexpr double usual_solves = 5;
    const double triangles = usual_solves * (factors == Factors::triangle ? 1 : 2);
    const double elements = triangles * rows_in(a) * rows_in(a) / 2;
    return {elements, 0.05, 1e-3 + triangles * solve_seconds_per_row * rows_in(a), elements};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
