// Eigenvalues and vectors of a Hermitian matrix, alone or with a positive definite one.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

// Of reducing a matrix by one reflector, which is two launches unless the matrix is held.
inline constexpr StepSeconds reflector_steps{4e-6, 1.5e-5, false};

// By bisection, or by the round trips of divide and conquer.
constexpr double seconds_for_a_band(double rows, bool has_vectors) {
  return has_vectors ? 1.2e-3 + 3e-6 * rows : 3e-4 + 6e-6 * rows;
}

// Its count is that of the values found.
struct Eigen {
  enum class Form : std::uint8_t { standard, a_x_is_lambda_b_x, a_b_x_is_lambda_x, b_a_x_is_lambda_x };

  View a;  // A mirrored triangle.
  View values;
  View vectors{};  // A column for each value that may be found.

  // Only the values that have these numbers, in rising order, and that lie above `low` and up to `high`.
  Range numbers{0, a.rows()};
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  Form form = Form::standard;
  View b{};       // A triangle, viewed as a lower one,
  View factor{};  // and the same again, for its Cholesky factor.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.values, write_only);
    visit(task.vectors, write_only);
    visit(task.factor, write_only);
    visit(task.a, read_first);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const {
    const double n = rows_in(a);
    const double cube = n * n * n;
    const double solves = form == Form::standard ? 0 : 7 * cube / 6 + n * n * cols_in(vectors) / 2;
    // A CPU finds a few vectors for next to nothing, where divide and conquer finds them all.
    return {2 * cube / 3 + 5 * n * n * cols_in(vectors) / 3 + solves, 0.25,
            reflector_steps.of(a) + seconds_for_a_band(n, cols_in(vectors) > 0), cube / 6};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
