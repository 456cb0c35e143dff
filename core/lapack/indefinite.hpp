// Symmetric and Hermitian indefinite systems, with factors and pivots in the form of LAPACK's sytrf.
// A is a mirrored triangle as it is stored, upper or lower, and an output is that triangle alone.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

// Solving also exchanges rows in each column of L, one after another.
constexpr Cost cost_of_solving_indefinite(const View& a, const View& b) {
  Cost cost = cost_of_solving(a, b, 0.3);
  cost.chain_seconds += 1e-6 * order_of(a);
  return cost;
}

// Factors A, and then solves if there is a B.
struct Indefinite {
  View a;
  View factors;
  View pivots;
  View b{};
  View x{};

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.x, write_only);
    visit(task.pivots, write_only);
    visit(task.factors, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const {
    return {elimination(a) / 2 + cost_of_solving(a, b).multiply_adds, 0.3, 2e-5 * order_of(a),
            elimination(a) / 64};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

struct IndefiniteSolve {
  View a;
  View pivots;
  View b;
  View x;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.x, write_only);
    visit(task.a, read_only);
    visit(task.pivots, read_only);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving_indefinite(a, b); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

struct IndefiniteInverse {
  View a;
  View pivots;
  View inverse;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.inverse, write_only);
    visit(task.a, read_only);
    visit(task.pivots, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving_indefinite(a, a); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
