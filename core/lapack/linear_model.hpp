// R's QR factorisation, which moves collinear columns to the end, and its least squares by that.
// The factors are in LINPACK's form.
#pragma once

#include "core/lapack/qr.hpp"

namespace offblas {

// Its count is the rank.
struct LinearModel {
  View a;
  double tolerance;   // Of its norm, the least that the kept columns before it may leave of a kept one.
  View labels;        // An integer for each column,
  View moved_labels;  // and the same in their new order.
  View factors;
  View leads;  // The first element of each reflector.

  // These have a column for each response, if there are any.
  View b{};
  View coefficients{};
  View residuals{};
  View effects{};

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output :
         {&task.factors, &task.leads, &task.moved_labels, &task.coefficients, &task.residuals, &task.effects})
      visit(*output, write_only);
    for (auto* input : {&task.a, &task.labels, &task.b}) visit(*input, read_only);
  }

  constexpr Cost cost() const {
    return {2 * elimination(a) + 4 * rows_in(a) * order_of(a) * cols_in(b), 0.05,
            5e-4 + qr_steps.of(a) + 3 * solve_seconds_per_row * order_of(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
