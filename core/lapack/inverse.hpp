// Inverses from factors, in their place. A triangle is always viewed as a lower one.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

struct Inverse {
  View a;

  static constexpr void operands(auto& task, auto&& visit) { visit(task.a, in_place); }
  constexpr Strands strands() const { return {a}; }
  constexpr Parts parts_of(Range cols) const { return {cols_of(written_part(a), cols)}; }

 protected:
  constexpr Cost cost_of(double eliminations) const {
    return {eliminations * elimination(a), 0.5, 2 * solve_seconds_per_row * order_of(a)};
  }
};

struct TriangularInverse : Inverse {
  constexpr Cost cost() const {
    return cost_of(a.rows() == 1 && a.structure.diagonal == Diagonal::unit ? 0 : 0.5);
  }

  Index workspace_bytes() const;
  void run(Context& context) const;
};

struct CholeskyInverse : Inverse {
  constexpr Cost cost() const { return cost_of(1); }
  Index workspace_bytes() const;
  void run(Context& context) const;
};

// The final exchange of columns is the host's, so the pivots are no operand.
struct LuInverse : Inverse {
  View pivots;

  constexpr Cost cost() const { return cost_of(2); }

  // A strand is a row and a column, from the top left.
  constexpr Parts parts_of(Range some) const {
    return {block(a, {some.begin, a.rows()}, some), block(a, some, {some.end, a.cols()})};
  }

  Index workspace_bytes() const;
  void run(Context& context) const;
};

}  // namespace offblas
