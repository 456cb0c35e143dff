// A = L L^H by halving the columns, and solving by the factor.
#include "core/lapack/algorithm.hpp"

namespace offblas {
namespace {

void factor_columns(Context& context, const View& a, Range cols) {
  if (context.feed.has_stopped()) return;
  Queue& queue = context.queue;
  const Index width =
      queue.kernels(Program::cholesky_panel, {a.element(), a.element()}).tuning()["panel_cols"];
  if (cols.size() > width) {
    const auto [left, right] = halves(cols, width);
    factor_columns(context, a, left);
    context.feed.need_a(right.end);
    if (context.feed.has_stopped()) return;
    const Range below{right.begin, a.rows()};
    run(queue, product({minus_one, block(a, below, left), adjoint(block(a, right, left))}, one,
                       block(a, below, right)));
    return factor_columns(context, a, right);
  }
  context.feed.need_a(cols.end);
  Kernels& kernels = queue.kernels(Program::cholesky_panel, {a.element(), a.element()});
  const View panel = block(a, {cols.begin, a.rows()}, cols);
  queue.launch(kernels["factor_diagonal"], 1, panel, static_cast<std::int32_t>(cols.begin), context.status);
  if (cols.end < a.rows()) queue.launch_items(kernels["solve_rows"], a.rows() - cols.end, panel);
  context.feed.deliver(cols.end);
}

void solve_strands(Context& context, const Strands& strands) {
  finish_strands(context, strands,
                 [&](const View& some) { solve_by_cholesky(context.queue, strands.a, some); });
}

}  // namespace

void solve_by_cholesky(Queue& queue, const View& factor, const View& b) {
  const View l = cholesky_factor(factor);
  solve(queue, l, b);
  solve(queue, adjoint(l), b);
}

void factor_cholesky(Context& context, const View& a) { factor_columns(context, a, {0, a.cols()}); }

void Cholesky::run(Context& context) const {
  factor_cholesky(context, a);
  solve_strands(context, strands());
}

void CholeskySolve::run(Context& context) const { solve_strands(context, strands()); }

}  // namespace offblas
