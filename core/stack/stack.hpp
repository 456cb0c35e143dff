// Which members a work-group can take, and what a stack of them costs. The fronts read this.
#pragma once

#include "core/operation.hpp"

namespace offblas {

// A larger member of a batch does better as a product of its own.
inline constexpr double most_member_flops = 1e8;

// The first that is in the view, with a window of its own.
constexpr View first_member(View view) {
  Storage& storage = view.storage;
  if (storage.member_cols == 0) return view;
  storage.offset += view.window.cols.begin / storage.member_cols * storage.member_stride;
  view.window.cols = {0, storage.member_cols};
  return view;
}

// The one that is factored, or the result of a product.
constexpr View matrix_of(const Stack& op) {
  return first_member(op.kind == Stack::Kind::product || op.kind == Stack::Kind::qr ? op.x : op.a);
}

constexpr Index members_of(const Stack& op) { return op.verdicts.window.cols.size(); }

// Of a stack in host memory.
inline std::span<Verdict> verdicts_of(const Stack& op) {
  return {static_cast<Verdict*>(op.verdicts.storage.memory) + op.verdicts.window.cols.begin,
          static_cast<size_t>(members_of(op))};
}

struct MemberCost {
  double multiply_adds;
  double cpu_seconds_per_element;  // About half of what NumPy takes with OpenBLAS, from order 8 up to 512.
  double chain_seconds;            // In steps that each wait for the last.
  double reuse = 1;                // How many times faster they are than if each read its element anew.
};

constexpr MemberCost member_cost(const Stack& op) {
  constexpr double seconds_per_term = 2e-7;
  constexpr double seconds_per_step = 2e-6;
  constexpr double seconds_per_rotation = 3e-7;
  constexpr double reuse_in_strips = 4;
  constexpr double reuse_in_pairs = 2;  // Of a rotation, or an update of rank two.
  const View matrix = matrix_of(op);
  const auto elements = static_cast<double>(matrix.window.area());
  const auto n = static_cast<double>(std::min(matrix.rows(), matrix.cols()));
  const auto results = static_cast<double>(first_member(op.x).window.area());
  const double steps = n * seconds_per_step;
  const double rotations = n * n * seconds_per_rotation;
  const bool has_vectors = results > 0;
  switch (op.kind) {
    case Stack::Kind::product: {
      const auto depth = static_cast<double>(first_member(op.a).cols());
      return {results * depth, 2e-9, depth * seconds_per_term};
    }
    case Stack::Kind::solve:
      return {elements * (n / 3 + 2) + results * n, 6e-9 + 4e-9 * results / elements, steps, reuse_in_strips};
    case Stack::Kind::determinant: return {elements * (n / 3 + 2), 5e-9, steps, reuse_in_strips};
    case Stack::Kind::cholesky: return {elements * (n / 6 + 2), 4e-9, steps};
    case Stack::Kind::qr: return {elements * (n + 4), 8e-9, 2 * steps};
    case Stack::Kind::form_q: return {results * (n + 4), 6e-9, steps};
    case Stack::Kind::eigen:
      return {elements * (n + 40) + 4 * results * n, has_vectors ? 60e-9 : 20e-9, 3 * steps + rotations,
              reuse_in_pairs};
    case Stack::Kind::svd: break;
  }
  return {elements * (2 * n + 40) + 2 * results * n + (has_vectors ? 6 * n * n * n : 0),
          has_vectors ? 15e-9 + 75e-9 * n * n / elements : 10e-9 + 20e-9 * n * n / elements,
          4 * steps + 2 * rotations};
}

// Beyond these, a member does better with the whole device to itself. And on a slow GPU, one work-group
// would be at it for long enough to meet a watchdog.
constexpr bool has_small_members(const Stack& op) {
  constexpr Index largest_order = 512;  // As in kernels/stack.cl.
  constexpr Index longest_side = 4096;
  constexpr Index most_elements = 1 << 20;
  constexpr double most_multiply_adds = 1.5e9;
  bool are_small = true;
  for_each_operand(op, [&](const View& view, Access /*access*/) {
    are_small = are_small && first_member(view).window.area() <= most_elements;
  });
  const View matrix = matrix_of(op);
  return are_small &&
         (op.kind == Stack::Kind::product ||
          (std::min(matrix.rows(), matrix.cols()) <= largest_order &&
           std::max(matrix.rows(), matrix.cols()) <= longest_side &&
           member_cost(op).multiply_adds * (is_complex(matrix.element()) ? 2 : 1) <= most_multiply_adds));
}

}  // namespace offblas
