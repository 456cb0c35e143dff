// A = L L^H, and solving by the factor. A triangle is always viewed as a lower one.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

// Factors A, and then solves if there is a B.
struct Cholesky {
  View a;
  View b{};

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.b, in_place);
    visit(task.a, in_place);
  }

  constexpr Cost cost() const {
    return {elimination(a) / 2 + cost_of_solving(a, b).multiply_adds, 0.7, 2e-6 * order_of(a)};
  }

  constexpr Strands strands() const { return {.a = a, .b = b, .ends_at_info = true}; }
  constexpr Parts parts_of(Range cols) const { return {cols_of(a, cols)}; }
  static constexpr Index workspace_bytes() { return 0; }
  void run(Context& context) const;
};

struct CholeskySolve {
  View a;
  View b;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.b, in_place);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving(a, b); }
  constexpr Strands strands() const { return {a, b, false}; }
  constexpr Parts parts_of(Range /*cols*/) const { return {}; }
  static constexpr Index workspace_bytes() { return 0; }
  void run(Context& context) const;
};

// The L of A, from a factor that is viewed as a lower triangle. An upper one is the factor of conj(A).
constexpr View cholesky_factor(const View& factor) { return factor.transposed ? conjugated(factor) : factor; }

}  // namespace offblas
