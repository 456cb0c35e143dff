// Panels of steps, as kernels/pivoted.cl describes them, and least squares from the factors.
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

constexpr Index qr_panel_depth = 32;

enum ColumnState : std::uint8_t { norm_column, exact_norm_column, origin_column, column_state_columns };
enum Note : std::uint8_t { steps_done, is_stale, note_count = 5 };

class ColumnPivoting {
 public:
  ColumnPivoting(Workspace& workspace, Index cols)
      : scaling_(workspace),
        f_(workspace.take(cols, qr_panel_depth)),
        sums_(workspace.take(cols, 1)),
        notes_(workspace.take(note_count, 1)),
        state_(workspace.take_real(cols, column_state_columns)),
        list_(workspace.take_real(cols, 1)) {}

  const Scaling& scaling() const { return scaling_; }

  // In place. Returns the column that each has come from.
  std::vector<Index> factor(Queue& queue, Host& host, const View& a, const View& tau) const {
    if (std::abs(scaling_.exponent_of(queue, host, a)) > roomy_exponent(a.element()) / 2) throw Declined();
    HostMatrix state(state_);
    for (Index col = 0; col < a.cols(); ++col) state.set(col, origin_column, static_cast<double>(col));
    renew_norms(queue, host, a, state, 0);
    // Steps after a stale norm are launched in vain, so a panel that ends early makes the next one short.
    for (Index first = 0, depth = qr_panel_depth; first < tau.rows();) {
      const auto [done, has_gone_stale] =
          factor_panel(queue, host, a, tau, {first, std::min(first + depth, tau.rows())});
      depth = std::min(2 * done.size(), qr_panel_depth);
      first = done.end;
      if (first == tau.rows()) break;
      const Range rows{first, a.rows()};
      const Range cols{first, a.cols()};
      run(queue, product({minus_one, block(a, rows, done), adjoint(block(f_, cols, {0, done.size()}))}, one,
                         block(a, rows, cols)));
      if (has_gone_stale) renew_norms(queue, host, a, state.download(host), first);
    }
    const std::vector<double> origins = state.download(host).column(origin_column, a.cols());
    return {origins.begin(), origins.end()};
  }

 private:
  void renew_norms(Queue& queue, Host& host, const View& a, HostMatrix& state, Index first) const {
    const View rest = block(a, {first, a.rows()}, {first, a.cols()});
    const auto norms = column_norms(queue, host, rest, NormKind::euclidean, rows_of(list_, {0, rest.cols()}));
    for (Index col = 0; col < rest.cols(); ++col) {
      for (const ColumnState kind : {norm_column, exact_norm_column})
        state.set(first + col, kind, norms[col]);
    }
    state.upload(host);
  }

  std::pair<Range, bool> factor_panel(Queue& queue, Host& host, const View& a, const View& tau,
                                      Range cols) const {
    Kernels& kernels = queue.kernels(Program::pivoted, {a.element(), a.element()});
    assign(queue, notes_, zeros(notes_));
    const Range open{cols.begin, a.cols()};
    for (Index j = cols.begin; j < cols.end; ++j) {
      const Range below{j + 1, a.rows()};
      queue.launch_items(kernels["choose_column"], a.rows(), a, f_, state_, notes_, narrowed(cols.begin),
                         narrowed(j));
      run(queue, product({one, adjoint(block(a, below, open)), block(a, below, {j, j + 1})}, zero,
                         rows_of(sums_, open)));
      queue.launch_items(kernels["finish_column"], std::max(a.rows(), a.cols()), a, f_, state_, notes_, sums_,
                         tau, narrowed(cols.begin), narrowed(j));
    }
    HostMatrix notes(notes_);
    notes.set(steps_done, 0, static_cast<double>(cols.size()));
    const auto steps = static_cast<Index>(notes.download(host).get(steps_done));
    if (steps < 1 || steps > cols.size()) throw std::runtime_error("a kernel has lost its place");
    return {{cols.begin, cols.begin + steps}, notes.get(is_stale) != 0};
  }

  Scaling scaling_;
  View f_;
  View sums_;
  View notes_;
  View state_;
  View list_;
};

void keep_order(Host& host, const View& list, std::vector<Index> origins) {
  for (Index& origin : origins) ++origin;
  keep_integers(host, list, origins);
}

// Bischof's estimates of the extreme singular values of a triangle, as it grows by a column at a time.
bool find_rank(const OwnLapack& lapack, HostMatrix& r, Index order, double cutoff, Index& rank) {
  enum : std::uint8_t { largest, least };
  const Element element = r.element();
  HostMatrix vectors(element, order, 2);
  HostMatrix turns(element, 2, 2);
  HostMatrix sizes(real_part_of(element), 2, 2);  // So far, and with the next column.
  for (const Index end : {largest, least}) {
    vectors.set(0, end, 1);
    sizes.set(0, end, std::abs(r.value(0)));
  }
  for (rank = 1; rank < order; ++rank) {
    for (const Index end : {largest, least}) {
      if (!lapack(element, "laic1", end + 1, rank, vectors.at(0, end), sizes.at(0, end), r.at(0, rank),
                  r.at(rank, rank), sizes.at(1, end), turns.at(0, end), turns.at(1, end)))
        return false;
    }
    if (!(sizes.get(1, largest) * cutoff <= sizes.get(1, least))) break;
    for (const Index end : {largest, least}) {
      vectors.scale_column(end, rank, turns.value(0, end));
      vectors.set(rank, end, turns.value(1, end));
      sizes.set(0, end, sizes.get(1, end));
    }
  }
  return true;
}

struct PivotedSolveMemory {
  PivotedSolveMemory(Workspace& workspace, const PivotedSolve& task)
      : pivoting(workspace, task.a.cols()),
        tau(workspace.take(std::min(task.a.rows(), task.a.cols()), 1)),
        trapezoid(workspace.take(task.a.cols(), tau.rows())),
        solution(workspace.take(task.a.cols(), task.b.cols())),
        places(workspace.take_real(task.a.cols(), 1)) {}

  ColumnPivoting pivoting;
  View tau;
  View trapezoid;
  View solution;
  View places;
};

// The Z of least norm with R Z = C, for a wide R. It starts as C over zeros. Reflectors clear R's last
// columns from its last row up, and keep its zeros: that is QR of R^H, with its columns and its first rows
// reversed.
void solve_wide(Context& context, const View& r, const View& z, const View& room, const View& tau) {
  Queue& queue = context.queue;
  const Range square{0, r.rows()};
  const auto reverse = [&] {
    reverse_rows(queue, transposed(room));
    reverse_rows(queue, rows_of(room, square));
    reverse_rows(queue, rows_of(z, square));
  };
  assign(queue, room, adjoint(r));
  reverse();
  factor_qr(context, room, tau);
  solve(queue, adjoint(upper(rows_of(room, square))), rows_of(z, square));
  apply_q(context, room, tau, z, false);
  reverse();
  assign(queue, r, adjoint(room));
}

}  // namespace

Index PivotedQr::workspace_bytes() const {
  Workspace measure(a.element());
  const ColumnPivoting pivoting(measure, a.cols());
  return measure.used_bytes();
}

Index PivotedQr::run(Context& context, Host& host) const {
  const ColumnPivoting pivoting(context.workspace, a.cols());
  assign(context.queue, factors, a);
  keep_order(host, order, pivoting.factor(context.queue, host, factors, tau));
  pivoting.scaling().keep_if_finite(context.queue, host, factors);
  host.keep(tau);
  return 0;
}

Index PivotedSolve::workspace_bytes() const {
  Workspace measure(a.element());
  const Index steps = PivotedSolveMemory(measure, *this).tau.rows();
  return measure.used_bytes() + reflection_bytes(a.element(), x.rows(), steps, std::max(steps, b.cols()));
}

Index PivotedSolve::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const auto [pivoting, tau, trapezoid, solution, places] = PivotedSolveMemory(context.workspace, *this);
  const Scaling& scaling = pivoting.scaling();
  const Index n = a.cols();
  const Range steps{0, tau.rows()};
  if (std::abs(scaling.exponent_of(queue, host, b)) > roomy_exponent(a.element())) throw Declined();
  assign(queue, factors, a);
  const std::vector<Index> origins = pivoting.factor(queue, host, factors, tau);

  const View triangle = reshaped(trapezoid, steps.end, steps.end);
  assign(queue, triangle, upper(block(factors, steps, steps)));
  HostMatrix r(triangle);
  r.download(host);
  Index rank = steps.end;
  host.with_lapack([&](const OwnLapack& lapack) { return find_rank(lapack, r, steps.end, cutoff, rank); });

  const Range kept{0, rank};
  assign(queue, x, zeros(x));
  assign(queue, rows_of(x, {0, b.rows()}), b);
  project(context, cols_of(factors, steps), tau, rows_of(x, {0, b.rows()}));
  assign(queue, solution, zeros(solution));
  assign(queue, rows_of(solution, kept), rows_of(x, kept));
  if (rank == n) {
    solve(queue, upper(rows_of(factors, kept)), solution);
  } else {
    solve_wide(context, upper(rows_of(factors, kept)), solution, cols_of(trapezoid, kept),
               rows_of(tau, kept));
  }
  std::vector<Index> rows(n);
  for (Index row = 0; row < n; ++row) rows.at(origins[row]) = row;
  HostMatrix(places).set_column(0, rows).upload(host);
  pick_rows(queue, rows_of(x, {0, n}), solution, places);
  scaling.keep_if_finite(queue, host, x);
  host.keep(factors);
  keep_order(host, order, origins);
  return rank;
}

}  // namespace offblas
