// A = U S V^H, and least squares of least norm by it.
#pragma once

#include "core/lapack/eigen.hpp"
#include "core/lapack/qr.hpp"

namespace offblas {

// A matrix this much longer than it is wide has its QR factorisation taken first, as in LAPACK.
constexpr bool repays_qr(Index longer, Index shorter) {
  return longer > shorter && longer >= shorter * 8 / 5;
}

// With `cols` columns to take through the reflectors on each of A's sides.
constexpr Cost cost_of_decomposing(const View& a, double left_cols, double right_cols) {
  const double k = order_of(a);
  const View tall = a.rows() < a.cols() ? transposed(a) : a;
  const View square = rows_of(tall, {0, tall.cols()});
  const bool has_qr = repays_qr(tall.rows(), tall.cols());
  const double reduced = has_qr ? k * k * k / 3 : elimination(a);
  const auto side = [&](double rows, double cols) {
    return (2 * rows - k) * k * cols + 2 * k * k * std::min(k, cols) / 3;
  };
  return {(has_qr ? 2 * elimination(a) : 0) + 4 * reduced + side(rows_in(a), left_cols) +
              side(cols_in(a), right_cols),
          0.15,
          2 * reflector_steps.of(has_qr ? square : tall) + (has_qr ? qr_steps.of(tall) : 0) +
              seconds_for_a_band(2 * k, left_cols + right_cols > 0),
          reduced};
}

struct Svd {
  View a;
  View values;
  View u;                   // Its first columns, or all, or none.
  View vt;                  // Likewise the rows of V^H.
  bool is_reduced = false;  // A is the R of a matrix that is known not to be graded.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.values, write_only);
    visit(task.u, write_only);
    visit(task.vt, write_only);
    visit(task.a, read_first);
  }

  constexpr Cost cost() const { return cost_of_decomposing(a, cols_in(u), rows_in(vt)); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// Its count is the rank.
struct LeastSquares {
  View a;
  View b;
  View x;  // If it has more rows than A has columns, they get components of the residual.
  View values;
  double cutoff;  // A singular value up to this share of the largest counts as zero.
  View vt{};
  bool is_reduced = false;  // As in Svd.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.values, write_only);
    visit(task.x, write_only);
    visit(task.vt, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const {
    return b.window.empty() ? Cost{} : cost_of_decomposing(a, cols_in(b), cols_in(b) + rows_in(vt));
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
