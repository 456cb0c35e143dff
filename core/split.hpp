// Cutting an operation into smaller ones. Run in the order given, the parts do what the whole does.
#pragma once

#include "core/cost.hpp"

namespace offblas {

// Two ranges that cover `extent`, cut near the middle at a multiple of `grain` if there is one.
constexpr std::array<Range, 2> halves(Index extent, Index grain) {
  const Index cut = extent > grain ? divide_up(extent, grain) / 2 * grain : extent / 2;
  return {{{0, cut}, {cut, extent}}};
}

constexpr std::array<Range, 2> halves(Range range, Index grain) {
  const auto [first, second] = halves(range.size(), grain);
  return {first.shifted(range.begin), second.shifted(range.begin)};
}

// The product for a block of C, shrunk to what is stored of C and to the depth at which A and B meet.
constexpr Product part(Product op, Range rows, Range cols) {
  const Box stored = nonzero_block(block(op.c, rows, cols));
  rows = stored.rows.shifted(rows.begin);
  cols = stored.cols.shifted(cols.begin);
  op.c = block(op.c, rows, cols);
  const Range depth = intersection(nonzero_block(rows_of(op.slots[0].a, rows)).cols,
                                   nonzero_block(cols_of(op.slots[0].b, cols)).rows);
  if (depth.empty()) op.term_count = 0;
  for (Term& term : op.terms()) term = {term.alpha, block(term.a, rows, depth), block(term.b, depth, cols)};
  return op;
}

constexpr Product trimmed(const Product& op) { return part(op, {0, op.c.rows()}, {0, op.c.cols()}); }

// The share of the sums that `depth` covers. Only the first share applies beta.
constexpr Product depth_part(Product op, Range depth) {
  for (Term& term : op.terms()) term = {term.alpha, cols_of(term.a, depth), rows_of(term.b, depth)};
  if (depth.begin > 0) op.beta = one;
  return trimmed(op);
}

constexpr Triangular part(const Triangular& op, Range cols) {
  return {op.action, op.alpha, op.a, cols_of(op.b, cols)};
}

constexpr Map part(Map op, Range rows, Range cols) {
  op.x = block(op.x, rows, cols);
  op.y = block(op.y, rows, cols);
  return op;
}

constexpr Reduction part(const Reduction& op, Range rows) {
  return {op.kind, rows_of(op.x, rows), rows_of(op.y, rows), op.tally};
}

// A view that all members share stays as it is.
constexpr View members_in(View view, Range members) {
  if (const Index cols = view.storage.member_cols; cols > 0)
    view.window.cols = Range{members.begin * cols, members.end * cols}.shifted(view.window.cols.begin);
  return view;
}

constexpr Batch part(Batch op, Range members) {
  for (View* view : {&op.term.a, &op.term.b, &op.c}) *view = members_in(*view, members);
  op.members = members.size();
  return op;
}

constexpr Stack part(Stack op, Range members) {
  for_each_operand(op, [&](View& view, Access /*access*/) { view = members_in(view, members); });
  return op;
}

// Halves a product's rows or columns, or with `depth_too` its depth: whichever is longest.
constexpr void halve(const Product& op, Index grain, bool depth_too, auto&& run) {
  const Index rows = op.c.rows();
  const Index cols = op.c.cols();
  if (depth_too && op.depth() > std::max(rows, cols)) {
    for (const Range half : halves(op.depth(), grain)) run(depth_part(op, half));
  } else if (rows > cols) {
    for (const Range half : halves(rows, grain)) run(part(op, half, {0, cols}));
  } else {
    for (const Range half : halves(cols, grain)) run(part(op, {0, rows}, half));
  }
}

// Halves the triangle, which leaves half of the work to a product.
constexpr void halve_triangle(const Triangular& op, Index grain, auto&& run) {
  // The rows of the free half depend on no others. Those of the bound half depend on the free ones.
  const auto both = halves(op.a.rows(), grain);
  const Range free = both[is_upper(op.a) ? 1 : 0];
  const Range bound = both[is_upper(op.a) ? 0 : 1];
  const auto diagonal = [&](Range rows, Factor alpha) {
    return Triangular{op.action, alpha, block(op.a, rows, rows), rows_of(op.b, rows)};
  };
  const auto coupling = [&](Factor alpha, Factor beta) {
    return trimmed(
        product({alpha, block(op.a, bound, free), rows_of(op.b, free)}, beta, rows_of(op.b, bound)));
  };
  if (op.action == Triangular::Action::solve) {
    run(diagonal(free, op.alpha));
    run(coupling(minus_one, op.alpha));
    run(diagonal(bound, one));
  } else {
    run(diagonal(bound, op.alpha));
    run(coupling(op.alpha, one));
    run(diagonal(free, op.alpha));
  }
}

}  // namespace offblas
