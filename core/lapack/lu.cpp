// P A = L U by halving the columns, and solving by the factors.
#include "core/lapack/panel.hpp"

namespace offblas {
namespace {

constexpr Index swapped_cols = 8;  // By each work-group, as in kernels/swap_rows.cl.

// Exchanges each of `rows` with its pivot.
void swap_rows(Queue& queue, const View& a, const View& pivots, Range rows, bool backwards = false) {
  queue.launch(queue.kernels(Program::swap_rows, {a.element(), a.element()})["swap_rows"],
               divide_up(a.cols(), swapped_cols), a, pivots,
               static_cast<std::int32_t>(size_of(pivots.element()) / 4),
               static_cast<std::int32_t>(rows.begin), static_cast<std::int32_t>(rows.size()),
               static_cast<std::int32_t>(backwards));
}

class Elimination {
 public:
  Elimination(Context& context, const View& a, const View& pivots)
      : context_(context), queue_(context.queue), a_(a), pivots_(pivots) {}

  void factor(Range cols) const {
    const View panel = block(a_, {cols.begin, a_.rows()}, cols);
    const PanelMethod method(context_, PanelMethod::Kind::lu, a_.element(), panel.rows());
    if (cols.size() <= method.most_cols()) return method.factor(panel, pivots_, cols.begin);
    const auto [left, right] = halves(cols, method.most_cols());
    factor(left);
    eliminate(left, right);
    factor(right);
    swap_rows(queue_, cols_of(a_, left), pivots_, right);
  }

  void eliminate(Range done, Range cols) const {
    context_.feed.need_a(cols.end);
    const Range below{done.end, a_.rows()};
    const View u = block(a_, done, cols);
    swap_rows(queue_, cols_of(a_, cols), pivots_, done);
    solve(queue_, unit(lower(block(a_, done, done))), u);
    run(queue_, product({minus_one, block(a_, below, done), u}, one, block(a_, below, cols)));
  }

 private:
  Context& context_;
  Queue& queue_;
  View a_;
  View pivots_;
};

void solve_by_lu(Queue& queue, const View& factors, const View& pivots, const View& b) {
  const Range rows{0, b.rows()};
  if (!factors.transposed) swap_rows(queue, b, pivots, rows);
  solve_without_pivots(queue, factors, b);
  if (factors.transposed) swap_rows(queue, b, pivots, rows, true);
}

}  // namespace

void solve_without_pivots(Queue& queue, const View& lu, const View& b) {
  solve(queue, lu.transposed ? lower(lu) : unit(lower(lu)), b);
  solve(queue, lu.transposed ? unit(upper(lu)) : upper(lu), b);
}

void Lu::run(Context& context) const {
  const Elimination steps(context, a, pivots);
  const Range square{0, pivots.rows()};
  steps.factor(square);
  if (square.end < a.cols()) steps.eliminate(square, {square.end, a.cols()});
  finish_strands(context, strands(), [&](const View& some) { solve_by_lu(context.queue, a, pivots, some); });
}

void LuSolve::run(Context& context) const {
  finish_strands(context, strands(), [&](const View& some) { solve_by_lu(context.queue, a, pivots, some); });
}

}  // namespace offblas
