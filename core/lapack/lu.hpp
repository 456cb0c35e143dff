// P A = L U, and solving by the factors. Pivots count from 1.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

// Factors A, and then solves if there is a B.
struct Lu {
  View a;
  View pivots;
  View b{};

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.b, in_place);
    visit(task.pivots, write_only);
    visit(task.a, in_place);
  }

  constexpr Cost cost() const {
    return {elimination(a) + cost_of_solving(a, b).multiply_adds, 0.7, StepSeconds{2e-6, 6e-6}.of(a)};
  }

  constexpr Strands strands() const { return {a, b}; }
  constexpr Parts parts_of(Range cols) const { return {cols_of(a, cols), cols.begin == 0 ? pivots : View{}}; }
  static constexpr Index workspace_bytes() { return 0; }
  void run(Context& context) const;
};

struct LuSolve {
  View a;  // The view of the factors that the system has: transposed, say.
  View pivots;
  View b;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.b, in_place);
    visit(task.a, read_only);
    visit(task.pivots, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving(a, b); }
  constexpr Strands strands() const { return {a, b, false}; }
  constexpr Parts parts_of(Range /*cols*/) const { return {}; }
  static constexpr Index workspace_bytes() { return 0; }
  void run(Context& context) const;
};

}  // namespace offblas
