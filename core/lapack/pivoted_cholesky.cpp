// Panels of steps, as kernels/pivoted.cl describes them. The rows are put in order only at the end.
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

constexpr Index cholesky_panel_depth = 64;

enum RowState : std::uint8_t { row_size, row_place, row_state_columns };

struct PivotedCholeskyMemory {
  PivotedCholeskyMemory(Workspace& workspace, Index n)
      : scaling(workspace),
        rest(workspace.take(n, n)),
        l(workspace.take(n, n)),
        states{workspace.take_real(n, row_state_columns), workspace.take_real(n, row_state_columns)},
        count(workspace.take_real(1, 1)) {}

  Scaling scaling;
  View rest;
  View l;
  std::array<View, 2> states;  // A step reads one and writes the other.
  View count;
};

}  // namespace

Index PivotedCholesky::workspace_bytes() const {
  Workspace measure(a.element());
  const PivotedCholeskyMemory memory(measure, a.rows());
  return measure.used_bytes();
}

Index PivotedCholesky::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const Index n = a.rows();
  const auto [scaling, whole_rest, l, states, count] = PivotedCholeskyMemory(context.workspace, n);
  const View rest = with_real_diagonal(lower(whole_rest));
  assign(queue, rest, a);
  if (std::abs(scaling.exponent_of(queue, host, rest)) > roomy_exponent(a.element())) throw Declined();
  const std::vector<Complex64> diagonal =
      fetch_list(queue, host, diagonal_of(whole_rest), cols_of(l, {0, 1}));
  assign(queue, l, zeros(l));

  HostMatrix state(states[0]);
  for (Index row = 0; row < n; ++row) {
    state.set(row, row_size, diagonal[row]);
    state.set(row, row_place, static_cast<double>(row));
  }
  state.upload(host);
  HostMatrix(count).upload(host);
  const double largest = std::ranges::max(state.column(row_size, n));
  const double least = tolerance < 0 ? rows_in(a) * epsilon_of(a.element()) / 2 * largest : tolerance;
  if (std::isnan(least)) throw Declined();

  Kernel& kernel = queue.kernels(Program::pivoted, {a.element(), a.element()})["cholesky_step"];
  Index steps = 0;
  Index rank = 0;
  while (rank == steps && steps < n) {
    const Range panel{steps, std::min(steps + cholesky_panel_depth, n)};
    for (; steps < panel.end; ++steps) {
      // The first pivot has only to be positive.
      queue.launch_items(kernel, n, hermitian(rest), l, states.at(steps % 2), states.at(1 - steps % 2), count,
                         literal(steps == 0 ? 0 : least), narrowed(panel.begin), narrowed(steps));
    }
    HostMatrix found(count);
    found.set(0, 0, static_cast<double>(steps));
    rank = static_cast<Index>(found.download(host).get(0));
    if (rank == 0) throw Declined();
    if (rank == steps && steps < n)
      offblas::run(queue, product({minus_one, cols_of(l, panel), adjoint(cols_of(l, panel))}, one, rest));
  }

  std::vector<Index> rows(n);
  HostMatrix last(states.at(steps % 2));
  const std::vector<double> places = last.download(host).column(row_place, n);
  for (Index row = 0; row < n; ++row) rows.at(static_cast<Index>(places[row])) = row;
  const View list = cols_of(states[0], {0, 1});
  HostMatrix(list).set_column(0, rows).upload(host);
  pick_rows(queue, whole_rest, l, list);
  assign(queue, factor, whole_rest);
  scaling.keep_if_finite(queue, host, factor);
  for (Index& row : rows) ++row;
  keep_integers(host, order, rows);
  return rank;
}

}  // namespace offblas
