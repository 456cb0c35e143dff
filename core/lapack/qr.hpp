// A = Q R, and applying and forming Q. It is H(1) ... H(k), with H = I - tau v v^H.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

inline constexpr StepSeconds qr_steps{2.5e-6, 7e-6};

struct Qr {
  View a;
  View tau;
  Index settled = 0;  // The leading columns that an earlier attempt has finished, with their factors.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.tau, Access{task.settled > 0, true});
    visit(task.a, in_place);
  }

  constexpr Cost cost() const { return {2 * elimination(a), 0.3, qr_steps.of(a)}; }
  constexpr Strands strands() const { return {.a = a, .settled = settled}; }

  constexpr Parts parts_of(Range cols) const {
    return {cols_of(a, cols), rows_of(tau, intersection(cols, {0, tau.rows()}))};
  }

  Index workspace_bytes() const;
  void run(Context& context) const;
};

// With Q as blocks I - V T V^H, each of as many reflectors as T has rows.
struct BlockedQr {
  View a;
  View factors;
  View t;
  View old_t;  // What lies below the triangles stays.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.factors, write_only);
    visit(task.t, write_only);
    visit(task.a, read_only);
    visit(task.old_t, read_only);
  }

  constexpr Cost cost() const {
    constexpr double seconds_per_block = 6e-5;
    return {2 * elimination(a), 0.3,
            qr_steps.of(a) + seconds_per_block / std::max(rows_in(t), 1.0) * order_of(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// The X with the least residual or the least norm, for a matrix of full rank. A wide A's factors are L Q.
struct QrSolve {
  View a;
  View factors;
  View b;
  View x;        // If it has more rows than the solution, they get components of the residual.
  bool adjoint;  // The system's matrix is A^H.

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.x, write_only);
    visit(task.factors, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const {
    if (b.window.empty()) return {};
    return {2 * elimination(a) + 2 * rows_in(a) * cols_in(a) * cols_in(b), 0.3,
            qr_steps.of(a) + 2 * solve_seconds_per_row * order_of(a)};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// In the place of the reflectors.
struct FormQ {
  View a;
  View tau;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.a, in_place);
    visit(task.tau, read_only);
  }

  constexpr Cost cost() const {
    return {2 * elimination(a, rows_in(tau)) + rows_in(a) * cols_in(a), 0.3,
            2 * solve_seconds_per_row * order_of(a)};
  }

  // They count from the right.
  constexpr Strands strands() const { return {a}; }
  constexpr Parts parts_of(Range some) const {
    return {cols_of(a, {a.cols() - some.end, a.cols() - some.begin})};
  }
  Index workspace_bytes() const;
  void run(Context& context) const;
};

// B = Q B, or Q^H B.
struct ApplyQ {
  View a;
  View tau;
  View b;
  bool adjoint;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.b, in_place);
    visit(task.a, read_only);
    visit(task.tau, read_only);
  }

  constexpr Cost cost() const { return cost_of_solving(a, b, 0.5); }
  constexpr Strands strands() const { return {a, b, false}; }
  constexpr Parts parts_of(Range /*cols*/) const { return {}; }
  Index workspace_bytes() const;
  void run(Context& context) const;
};

}  // namespace offblas
