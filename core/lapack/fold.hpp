// QR of a tall matrix, a block of rows at a time. Only its R passes from one block to the next.
#pragma once

#include "core/lapack/qr.hpp"

namespace offblas {

// The new R is that of the old one on top of A. The first block has no old one. Its count is the exponent of
// A's largest element.
struct Fold {
  View a;
  View old_r;
  View r;
  int widest_spread;  // As for Grading.

  // Right sides go along: C is what Q^H makes of their first rows, and `rests` gets the norms of their
  // others.
  View b{};
  View old_c{};
  View c{};
  View rests{};

  // The reflectors, of which only A's rows are stored.
  View factors{};
  View tau{};

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.r, &task.c, &task.rests, &task.factors, &task.tau}) visit(*output, write_only);
    for (auto* input : {&task.a, &task.old_r, &task.b, &task.old_c}) visit(*input, read_only);
  }

  constexpr Cost cost() const {
    return {rows_in(a) * cols_in(a) * (cols_in(a) + 2 * cols_in(b)), 0.3, qr_steps.shared * cols_in(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// The way back through one such block: its Q times `old_top` over zeros is `top` over U. The first block's is
// U alone.
struct Unfold {
  View a;  // Fold's factors.
  View tau;
  View old_top;
  View top;
  View u;

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.u, &task.top}) visit(*output, write_only);
    for (auto* input : {&task.a, &task.tau, &task.old_top}) visit(*input, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving(a, u, 0.5); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
