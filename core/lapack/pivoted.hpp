// Factorisations that reveal a rank, by taking the largest column that is left at each step. `order` gets the
// column of A that each has come from, counted from 1.
#pragma once

#include "core/lapack/qr.hpp"

namespace offblas {

// A P = Q R, with the factors as Qr leaves them.
struct PivotedQr {
  View a;
  View factors{};
  View tau{};
  View order{};
  View old_order{};  // It is all zeros, and must be so again if the program's own LAPACK gets the call.

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.factors, &task.tau, &task.order}) visit(*output, write_only);
    visit(task.a, read_only);
    visit(task.old_order, read_only);
  }

  constexpr Cost cost() const {
    constexpr double seconds_per_step = 3e-5;
    return {2 * elimination(a), 0.07, seconds_per_step * order_of(a), elimination(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// The X of least norm with the least residual, from the leading columns of such an R whose condition is
// within 1 / `cutoff`. Its count is their number. They become a triangle by reflectors from the right, as in
// gelsy.
struct PivotedSolve {
  View a;
  View factors;
  View order;
  View old_order;
  View b;
  View x;  // It has the rows of the longer side.
  double cutoff;

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.x, &task.factors, &task.order}) visit(*output, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
    visit(task.old_order, read_only);
  }

  constexpr Cost cost() const {
    if (b.window.empty()) return {};
    Cost cost = PivotedQr{a}.cost();
    cost.multiply_adds += 2 * rows_in(a) * cols_in(a) * cols_in(b);
    return cost;
  }

  Index workspace_bytes() const;
  constexpr Index host_bytes() const {
    return std::min(a.bytes(), a.cols() * a.cols() * size_of(a.element()));
  }
  Index run(Context& context, Host& host) const;
};

// P^T A P = L L^H, from a lower triangle. Its count is that of the columns before the first pivot that is not
// above the tolerance. The others are zeros.
struct PivotedCholesky {
  View a;
  View factor;
  View order;
  double tolerance;  // If it is negative, the rounding of the largest diagonal element counts.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.factor, write_only);
    visit(task.order, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const {
    constexpr double seconds_per_step = 1.2e-5;
    return {elimination(a) / 2, 0.15, seconds_per_step * order_of(a), elimination(a) / 16};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
