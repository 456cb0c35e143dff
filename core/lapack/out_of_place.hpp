// Factorisations as an array library asks for them: from a matrix that stays as it is, with any strides, to
// fresh results. A matrix that is singular, not positive definite or not all finite is declined.
#pragma once

#include "core/lapack/cholesky.hpp"
#include "core/lapack/lu.hpp"
#include "core/lapack/qr.hpp"

namespace offblas {

// A X = B, or the identity if there is no B.
struct Solution {
  View a;
  View b;
  View x;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.x, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
  }

  constexpr Cost cost() const { return Lu{a, {}, x}.cost(); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// As a number of size one, and the logarithm of its size.
struct Determinant {
  View a;
  View sign;
  View logarithm;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.sign, write_only);
    visit(task.logarithm, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const { return Lu{a}.cost(); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// From a lower triangle, with zeros above the diagonal.
struct CholeskyFactor {
  View a;
  View l;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.l, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const { return Cholesky{a}.cost(); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// As Qr leaves them. They may take A's place.
struct QrFactors {
  View a;
  View factors;
  View tau;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.tau, write_only);
    visit(task.factors, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const { return Qr{a}.cost(); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// The first columns of Q, from a column of A for each reflector.
struct QOfFactors {
  View a;
  View tau;
  View q;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.q, write_only);
    visit(task.a, read_only);
    visit(task.tau, read_only);
  }

  constexpr Cost cost() const { return FormQ{q, tau}.cost(); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// C = A A^T, with the same bits in both triangles. It declines nothing.
struct Gram {
  View a;
  View c;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.c, write_only);
    visit(task.a, read_only);
  }

  constexpr Cost cost() const { return {rows_in(a) * rows_in(a) * cols_in(a) / 2, 1, 0}; }
  static constexpr Index workspace_bytes() { return 0; }
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
