// A = Q H Q^H with H upper Hessenberg, and forming Q. Outside the `active` rows and columns, A is a triangle.
#pragma once

#include "core/lapack/eigen.hpp"

namespace offblas {

// The reflectors take the place of H's zeros.
struct Hessenberg {
  View a;
  Range active;
  View factors{};
  View tau{};
  bool is_for_a_spectrum = false;  // Then it bears as much grading as other eigenproblems.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.factors, write_only);
    visit(task.tau, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const {
    if (active.size() < 2) return {};
    const View part = block(a, active, active);
    return {5 * elimination(part), 0.15, 2 * reflector_steps.shared * order_of(part), elimination(part)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

struct FormHessenbergQ {
  View a;
  Range active;
  View tau;
  View q;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.q, write_only);
    visit(task.a, read_only);
    visit(task.tau, read_only);
  }

  constexpr Cost cost() const {
    if (active.size() < 2) return {};
    return {2 * elimination(block(a, active, active)), 0.3, 2 * solve_seconds_per_row * order_of(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
