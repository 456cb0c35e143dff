// What a LAPACK routine asks for. Unlike an operation, a task cannot be cut into blocks.
#pragma once

#include "core/cost.hpp"

namespace offblas {

struct Task {
  enum class Kind : std::uint8_t {
    lu,  // Of A, and then, if there is a B, a solve. Likewise `cholesky`.
    cholesky,
    qr,
    lu_inverse,  // Without the final exchange of columns.
    cholesky_inverse,
    triangular_inverse,
    form_q,
    lu_solve,  // A is the view of the factors that the system has: transposed, say.
    cholesky_solve,
    apply_q  // From the left.
  };

  Kind kind;
  View a;  // A triangle is always viewed as a lower one.
  // The reflectors' factors, or the pivots: integers from 1, carried as real elements of their size.
  View list{};
  View b{};
  bool adjoint = false;  // Of Q.
  Index settled = 0;  // The leading columns that an earlier attempt at QR has finished, with their factors.

  constexpr bool writes_a() const { return kind < Kind::lu_solve; }
  constexpr bool writes_list() const { return kind <= Kind::qr; }

  // The result reaches the host in strands: first one for each column of A, if that changes, then B's
  // columns. They come in an order that leaves the rest a smaller task for the CPU:
  //   lu          columns from the left, all pivots with the first
  //   qr          columns from the left, each with its reflector's factor
  //   form_q      columns from the right
  //   lu_inverse  a row and a column, from the top left
  //   the others  columns from the left
  constexpr Index strands_of_a() const { return writes_a() ? a.cols() : 0; }
  constexpr Index strands() const { return strands_of_a() + b.cols(); }
};

// How far a task got on the device.
struct Progress {
  Index strands = 0;
  Index info = 0;  // As LAPACK has it.
  bool is_complete = false;
};

constexpr void for_each_operand(Is<Task> auto& task, auto&& visit) {
  const bool has_list = !task.list.window.empty();
  if (!task.b.window.empty()) visit(task.b, Access{true, true});
  if (has_list && task.writes_list()) visit(task.list, Access{task.settled > 0, true});
  visit(task.a, Access{true, task.writes_a()});
  if (has_list && !task.writes_list()) visit(task.list, read_only);
}

constexpr Types types_of(const Task& task) { return {task.a.element(), task.a.element()}; }

constexpr double flops(const Task& task) {
  using Kind = Task::Kind;
  const auto m = static_cast<double>(task.a.rows());
  const auto n = static_cast<double>(task.a.cols());
  const double k = task.kind == Kind::form_q ? static_cast<double>(task.list.rows()) : std::min(m, n);
  const auto right_sides = static_cast<double>(task.b.cols());
  const double elimination = m * n * k - (m + n) * k * k / 2 + k * k * k / 3;
  const auto multiply_adds = [&] {
    switch (task.kind) {
      case Kind::lu: return elimination + n * n * right_sides;
      case Kind::cholesky: return elimination / 2 + n * n * right_sides;
      case Kind::qr:
      case Kind::lu_inverse: return 2 * elimination;
      case Kind::cholesky_inverse: return elimination;
      case Kind::triangular_inverse:
        return n == 1 && task.a.structure.diagonal == Diagonal::unit ? 0 : elimination / 2;
      case Kind::form_q: return 2 * elimination + m * n;
      default: return (2 * m - n) * n * right_sides;
    }
  };
  return flops_per_multiply_add(task.a) * multiply_adds();
}

}  // namespace offblas
