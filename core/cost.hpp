// How much arithmetic an operation takes. Zero means that there is nothing to do.
#pragma once

#include "core/stack/stack.hpp"

namespace offblas {

// Roughly how many elements of the view are stored, or with `mirrored_too`, are not zero by structure.
constexpr double population(const View& view, bool mirrored_too = false) {
  const auto rows = static_cast<double>(view.window.rows.size());
  const auto cols = static_cast<double>(view.window.cols.size());
  const Structure& structure = view.structure;
  if (structure.below == Structure::unbounded && structure.above == Structure::unbounded) return rows * cols;
  const bool doubled = mirrored_too && structure.mirror != Mirror::none;
  const bool halved = !doubled && std::min(structure.below, structure.above) == 0 && !is_dense(view);
  const double diagonals = static_cast<double>(structure.below + structure.above + 1) * (doubled ? 2 : 1);
  return std::min(halved ? rows * (cols + 1) / 2 : rows * cols, diagonals * std::min(rows, cols));
}

constexpr double stored_bytes(const View& view) {
  return population(view) * static_cast<double>(size_of(view.element()));
}

constexpr double flops_per_multiply_add(const View& view) { return is_complex(view.element()) ? 8 : 2; }

constexpr double flops(const Product& op) {
  const double outputs = population(op.c);
  if (op.term_count == 0) return op.beta.is_one() ? 0 : outputs;
  const Term& term = op.slots[0];
  const double per_output = std::min(population(term.a, true) * static_cast<double>(op.c.cols()),
                                     population(term.b, true) * static_cast<double>(op.c.rows()));
  const double share = outputs < static_cast<double>(op.c.window.area()) ? 0.5 : 1;
  return flops_per_multiply_add(op.c) * op.term_count * per_output * share;
}

constexpr double flops(const Triangular& op) {
  return flops_per_multiply_add(op.b) * population(op.a) * static_cast<double>(op.b.cols());
}

constexpr double flops(const Map& op) {
  if (!op.reads_x() && !op.writes_x() && op.yy.is_one()) return 0;
  return flops_per_multiply_add(op.y) * population(op.y);
}

constexpr double flops(const Reduction& op) { return flops_per_multiply_add(op.x) * population(op.x); }

constexpr double flops(const Batch& op) {
  if (!op.term.alpha.present()) return op.beta.is_one() ? 0 : population(op.c);
  const View& a = op.term.a;
  const Index depth = a.transposed ? a.window.rows.size() : a.storage.member_cols;
  return flops_per_multiply_add(op.c) * population(op.c) * static_cast<double>(depth);
}

constexpr double flops(const Stack& op) {
  return flops_per_multiply_add(matrix_of(op)) * member_cost(op).multiply_adds *
         static_cast<double>(members_of(op));
}

constexpr double flops(const Operation& op) {
  return std::visit([](const auto& alternative) { return flops(alternative); }, op);
}

}  // namespace offblas
