// Panels of steps, as kernels/indefinite.cl describes them, and one product for the rest after each.
#include "core/lapack/indefinite_factors.hpp"

#include "core/lapack/host_matrix.hpp"
#include "core/lapack/two_sided.hpp"

namespace offblas {
namespace {

constexpr Index least_row_lanes = 8;  // Whatever the parameters of Family::two_sided are.

// The kernels read the first two. The others are P and its inverse.
enum PivotColumn : std::uint8_t { partner_column, size_column, order_column, place_column, pivot_columns };

Kernels& kernels_for(const Queue& queue, const View& a) {
  return queue.kernels(Program::indefinite, {a.element(), a.element()});
}

void pick_rows(Queue& queue, const View& to, const View& from, const View& steps, PivotColumn order) {
  pick_rows(queue, to, from, cols_of(steps, {order, order + 1}));
}

struct PanelMemory {
  PanelMemory(Workspace& workspace, Index n)
      : p(workspace.take(n, std::min(n, 2 * most_panel_depth))),
        w(workspace.take(n, p.cols())),
        candidates(workspace.take(n, 2)),
        peaks(workspace.take_real(divide_up(n, least_row_lanes), 4)),
        places(workspace.take_real(most_panel_depth, 1)),
        pivots(workspace.take_real(n, 1)) {}

  View p, w, candidates, peaks, places, pivots;
};

}  // namespace

IndefiniteFactors::IndefiniteFactors(Workspace& workspace, const View& a)
    : a_(a),
      l_(workspace.take(a.rows(), a.rows())),
      beside_(workspace.take(a.rows(), 1)),
      steps_(workspace.take_real(a.rows(), pivot_columns)) {
  l_.structure = as_lower(a).structure;
}

Index IndefiniteFactors::bytes_to_factor() const {
  Workspace measure(l_.element());
  const PanelMemory memory(measure, l_.rows());
  return measure.used_bytes();
}

View IndefiniteFactors::unit_triangle() const { return unit(without_mirror(l_)); }

// A pivot counts from 1, and is negative in both rows of a block.
std::vector<Index> IndefiniteFactors::in_the_other_order(const std::vector<Index>& pivots) const {
  std::vector<Index> others(pivots.size());
  for (Index row = 0; row < l_.rows(); ++row) {
    if (pivots[row] == 0 || pivots[row] < -l_.rows() || pivots[row] > l_.rows()) throw Declined();
    others[row_as_stored(row)] = (row_as_stored(std::abs(pivots[row]) - 1) + 1) * (pivots[row] < 0 ? -1 : 1);
  }
  return others;
}

std::vector<Index> IndefiniteFactors::eliminate(Context& context, Host& host) const {
  Queue& queue = context.queue;
  Kernels& kernels = kernels_for(queue, l_);
  const Index n = l_.rows();
  Workspace workspace = context.workspace;
  const PanelMemory memory(workspace, n);
  for (Index first = 0; first < n;) {
    const Range open{first, n};
    const View a = block(l_, open, open);
    const Index steps = std::min<Index>(kernels.tuning()["panel_depth"], open.size());
    for (std::int32_t step = 0; step < steps; ++step) {
      const auto launch = [&](const char* name, Index group_rows, const auto&... more) {
        queue.launch(kernels[name], divide_up(a.rows(), group_rows), a, memory.p, memory.w, memory.candidates,
                     memory.peaks, memory.places, step, more...);
      };
      for (const std::int32_t is_rival : {0, 1}) launch("offer", kernels.tuning()["row_lanes"], is_rival);
      launch("settle", kernels["settle"].group_size, rows_of(memory.pivots, open),
             static_cast<std::int32_t>(first), context.status);
    }
    HostMatrix place(rows_of(memory.places, {steps - 1, steps}));
    place.set(0, 0, static_cast<double>(steps));
    const Range done{0, static_cast<Index>(place.download(host).get(0))};
    if (done.end < steps || done.end > open.size()) throw std::runtime_error("a kernel has lost its place");
    const Range rest{done.end, open.size()};
    first += done.end;
    if (rest.empty()) break;
    run(queue, product({minus_one, block(memory.p, rest, done), across(block(memory.w, rest, done))}, one,
                       without_mirror(block(a, rest, rest))));
  }
  return fetch_integers(host, memory.pivots);
}

void IndefiniteFactors::straighten(Queue& queue, Host& host, const std::vector<Index>& pivots) const {
  const Index n = l_.rows();
  HostMatrix steps(steps_);
  std::vector<Index> order(n);
  for (Index row = 0; row < n; ++row) order[row] = row_as_stored(row);
  for (Index row = 0; row < n; ++row) {
    const bool is_block = pivots[row] < 0;
    const Index partner = std::abs(pivots[row]) - 1;
    steps.set(row, partner_column, static_cast<double>(row));
    steps.set(row, size_column, is_block ? 2 : 1);
    if (is_block && (++row == n || pivots[row] != pivots[row - 1])) throw Declined();
    if (partner < row) throw Declined();
    steps.set(row, partner_column, static_cast<double>(partner));
    std::swap(order[row], order[partner]);
  }
  for (Index row = 0; row < n; ++row) steps.set(order[row], place_column, static_cast<double>(row));
  steps.set_column(order_column, order).upload(host);
  queue.launch_items(kernels_for(queue, l_)["straighten"], n, l_, beside_, steps_);
}

std::vector<Index> IndefiniteFactors::factor(Context& context, Host& host, const View& factors,
                                             const View& pivots) const {
  assign(context.queue, l_, as_lower(a_));
  std::vector<Index> found = eliminate(context, host);
  keep_integers(host, pivots, in_the_other_order(found));
  assign(context.queue, as_lower(factors), l_);
  return found;
}

void IndefiniteFactors::load(Queue& queue, Host& host, const View& pivots) const {
  assign(queue, l_, as_lower(a_));
  straighten(queue, host, in_the_other_order(fetch_integers(host, pivots)));
}

// L^-1 P B.
View IndefiniteFactors::solve_by_l(Queue& queue, Workspace& workspace, const View& b) const {
  const View y = workspace.take(b.rows(), b.cols());
  pick_rows(queue, y, b, steps_, order_column);
  offblas::solve(queue, unit_triangle(), y);
  return y;
}

void IndefiniteFactors::divide_by_d(Queue& queue, const View& b) const {
  queue.launch_items(kernels_for(queue, l_)["divide_by_d"], b.window.area(), l_, beside_, steps_, b);
}

void IndefiniteFactors::solve(Context& context, const View& x, const View& b) const {
  Workspace workspace = context.workspace;
  const View y = solve_by_l(context.queue, workspace, b);
  divide_by_d(context.queue, y);
  offblas::solve(context.queue, across(unit_triangle()), y);
  pick_rows(context.queue, x, y, steps_, place_column);
}

// Y^H D^-1 Y, of which one triangle is as good an inverse as both. That is not so of a solve.
void IndefiniteFactors::invert(Context& context, const View& inverse) const {
  Workspace workspace = context.workspace;
  const View y = solve_by_l(context.queue, workspace, identity(l_));
  const View divided = workspace.take(y.rows(), y.cols());
  assign(context.queue, divided, y);
  divide_by_d(context.queue, divided);
  run(context.queue, product({one, across(y), divided}, zero, inverse));
}

}  // namespace offblas
