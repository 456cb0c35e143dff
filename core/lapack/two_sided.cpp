// A panel of steps, as kernels/two_sided.cl describes them, and then one product for the rest of the matrix.
// Once the rest is small, kernels/held_sweep.cl takes it whole.
#include "core/lapack/two_sided.hpp"

#include "core/lapack/held.hpp"
#include "core/lapack/host_matrix.hpp"

namespace offblas {
namespace {

enum StepColumn : std::uint8_t { tau_column, beta_column, diagonal_column, alpha_column, step_columns };

// What is left of the matrix at a panel's first step, as the reflectors of one side see it.
class Panel {
 public:
  Panel(Queue& queue, const View& a, const View& p, const View& q, const View& offers, const View& steps,
        Index first, bool is_given = false)
      : queue_(queue),
        kernels_(queue.kernels(Program::two_sided, {a.element(), a.element()})),
        a_(block(a, {first, a.rows()}, {first, a.cols()})),
        p_(rows_of(p, {first, a.rows()})),
        q_(rows_of(q, {first, a.cols()})),
        offers_(offers),
        steps_(rows_of(steps, {first, steps.rows()})),
        is_given_(is_given) {}

  void prepare(Index col, Index lead, Index depth) const { launch("prepare", a_.rows(), col, lead, depth); }

  void reflect(Index col, Index lead, Index depth) const {
    prepare(col, lead, depth);
    const Slices sums = multiply_in_slices(queue_, adjoint(a_), cols_of(p_, {depth, depth + 1}));
    launch("finish", std::max(a_.rows(), a_.cols()), col, lead, depth, sums.buffer,
           static_cast<std::int32_t>(sums.count));
  }

  // After `steps` on each side.
  void update_the_rest(Index steps) const {
    const Range rows{steps, a_.rows()};
    const Range cols{steps, a_.cols()};
    if (cols.empty()) return;
    update(without_mirror(block(a_, rows, cols)), rows, cols, steps);
    queue_.submit();
  }

  // From the diagonal on, of which only a Hessenberg form keeps anything.
  void update_its_rows(Index steps) const {
    const Range own{0, steps};
    const Range cols{steps, a_.cols()};
    update(upper(block(a_, own, own)), own, own, steps);
    update(block(a_, own, cols), own, cols, steps);
  }

 private:
  void update(const View& part, Range rows, Range cols, Index steps) const {
    const Range depth{0, 2 * steps};
    run(queue_, product({minus_one, block(p_, rows, depth), adjoint(block(q_, cols, depth))}, one, part));
  }

  void launch(const char* kernel, Index rows, Index col, Index lead, Index depth, const auto&... more) const {
    queue_.launch(kernels_[kernel], divide_up(rows, kernels_.tuning()["row_lanes"]), a_, p_, q_, offers_,
                  steps_, static_cast<std::int32_t>(col), static_cast<std::int32_t>(lead),
                  static_cast<std::int32_t>(depth), static_cast<std::int32_t>(is_given_), more...);
  }

  Queue& queue_;
  Kernels& kernels_;
  View a_;
  View p_;
  View q_;
  View offers_;
  View steps_;
  bool is_given_;
};

// What is left of a matrix from element (`first`, `first`) on, for one launch to reduce.
class Rest {
 public:
  Rest(Context& context, const View& a, Index first)
      : context_(context),
        program_(a.structure.mirror == Mirror::none ? Program::held_bidiagonal : Program::held_tridiagonal),
        queue_(context.queue),
        a_(block(a, {first, a.rows()}, {first, a.cols()})),
        first_(first),
        groups_(queue_.device().groups_cooperate()
                    ? std::min(queue_.device().info().compute_units, divide_up(a_.cols(), least_own_cols))
                    : 1) {}

  bool is_small() const {
    const Index most_rows =
        std::clamp(cached_own_cols * groups_, lone_own_cols, held_rows(a_.element(), false));
    return a_.rows() <= most_rows && queue_.may_choose(program_) &&
           std::max(a_.window.area() * size_of(a_.element()), bytes_of_mail()) <= queue_.scratch_limit();
  }

  void tridiagonalise(const View& steps) const { launch(a_, own(steps), copy(Scratch::left, a_)); }

  void bidiagonalise(const std::array<View, 2>& steps) const {
    launch(a_, adjoint(a_), own(steps[0]), own(steps[1]), copy(Scratch::left, a_),
           copy(Scratch::right, adjoint(a_)));
  }

 private:
  // Of a work-group. With more than the second, the copies would leave the cache, and panels move less. A
  // group that has the whole matrix beats their launches up to the third, which the kernel has room for.
  static constexpr Index least_own_cols = 4;
  static constexpr Index cached_own_cols = 16;
  static constexpr Index lone_own_cols = 64;

  Index bytes_of_mail() const { return mail_bytes(a_.element(), a_.rows(), 4); }
  View own(const View& steps) const { return rows_of(steps, {first_, steps.rows()}); }

  BufferId copy(Scratch use, const View& from) const {
    const BufferId buffer = queue_.scratch(use, from.window.area() * size_of(from.element()));
    assign(queue_, column_major(buffer, from.element(), from.rows(), from.cols(), from.rows()), from);
    return buffer;
  }

  void launch(const auto&... arguments) const {
    Kernels& kernels = queue_.kernels(program_, {a_.element(), a_.element()});
    queue_.launch(kernels["reduce"], groups_, arguments..., empty_mail(queue_, kernels, bytes_of_mail()),
                  narrowed(a_.rows()), context_.status);
  }

  Context& context_;
  Program program_;
  Queue& queue_;
  View a_;
  Index first_;
  Index groups_;
};

Index steps_in_a_panel(const Queue& queue, Element element) {
  return queue.kernels(Program::two_sided, {element, element}).tuning()["panel_depth"] / 2;
}

Reflectors reflectors_in(const View& a, const View& steps, Index first_row) {
  const Index count = std::min(a.rows() - first_row, a.cols());
  return {rebased(block(a, {first_row, a.rows()}, {0, count})),
          block(steps, {0, count}, {tau_column, tau_column + 1}), first_row};
}

std::vector<double> download(Host& host, const View& steps, StepColumn column, Index count) {
  if (count == 0) return {};
  return HostMatrix(block(steps, {0, count}, {column, column + 1})).download(host).column(0, count);
}

// Whether a reflector met a lone element that is not itself rounding, as they all do in a
// matrix that was bidiagonal already. 1 - tau is the first element's share of what a reflector meets.
bool has_an_exact_step(Host& host, const View& steps, const std::vector<double>& betas) {
  const Index count = std::ssize(betas) - 1;  // The last always meets a lone element.
  if (count <= 0) return false;
  const double epsilon = epsilon_of(steps.element());
  HostMatrix taus(block(steps, {0, count}, {tau_column, tau_column + 1}));
  taus.download(host);
  for (Index step = 0; step < count; ++step) {
    const double share = std::abs(1.0 - taus.value(step));
    if ((share == 0 || share > 1 - 4 * epsilon) && std::abs(betas[step]) > std::sqrt(epsilon)) return true;
  }
  return false;
}

}  // namespace

void Reflectors::apply(Context& context, const View& c, bool adjoint) const {
  apply_q(context, vectors, tau, rows_of(c, {first_row, first_row + vectors.rows()}), adjoint);
}

void Reflectors::apply_from_the_right(Context& context, const View& c) const {
  multiply_by_q(context, cols_of(c, {first_row, first_row + vectors.rows()}), vectors, tau);
}

TwoSided::TwoSided(Workspace& workspace, Index rows, Index cols)
    : p_(workspace.take(rows, most_panel_depth + 1)),
      q_(workspace.take(cols, most_panel_depth + 1)),
      offers_(workspace.take(most_panel_depth + 1, divide_up(rows, least_row_lanes))),
      steps_{workspace.take(cols, step_columns), workspace.take(cols, step_columns)} {}

Band TwoSided::tridiagonalise(Context& context, Host& host, const View& a) {
  const Index n = a.rows();
  for (Index first = 0, width = 0; first < n; first += width) {
    if (const Rest rest(context, hermitian(lower(a)), first); rest.is_small()) {
      rest.tridiagonalise(steps_[0]);
      break;
    }
    const Panel panel(context.queue, hermitian(lower(a)), p_, q_, offers_, steps_[0], first);
    width = steps_in_a_panel(context.queue, a.element());
    const Index steps = std::min(width, n - 1 - first);
    for (Index step = 0; step < steps; ++step) panel.reflect(step, step + 1, 2 * step);
    panel.prepare(steps, steps + 1, 2 * steps);  // It completes P, and at the end the diagonal.
    if (steps == width) panel.update_the_rest(steps);
  }
  left_ = reflectors_in(a, steps_[0], 1);
  const std::vector<double> diagonal = download(host, steps_[0], diagonal_column, n);
  return {diagonal, download(host, steps_[0], beta_column, n - 1), std::ranges::count(diagonal, 0.0) == n};
}

Band TwoSided::bidiagonalise(Context& context, Host& host, const View& a) {
  const Index n = a.cols();
  for (Index first = 0, width = 0; first < n; first += width) {
    if (const Rest rest(context, a, first); rest.is_small()) {
      rest.bidiagonalise(steps_);
      break;
    }
    width = steps_in_a_panel(context.queue, a.element());
    const Panel columns(context.queue, a, p_, q_, offers_, steps_[0], first);
    const Panel rows(context.queue, adjoint(a), q_, p_, offers_, steps_[1], first);
    const Index steps = std::min(width, n - first);
    for (Index step = 0; step < steps; ++step) {
      columns.reflect(step, step, 2 * step);
      if (first + step + 1 < n) rows.reflect(step, step + 1, 2 * step + 1);
    }
    columns.update_the_rest(steps);
  }
  left_ = reflectors_in(a, steps_[0], 0);
  right_ = reflectors_in(adjoint(a), steps_[1], 1);
  const std::vector<double> beside = download(host, steps_[1], beta_column, n - 1);
  return {download(host, steps_[0], beta_column, n), beside, has_an_exact_step(host, steps_[1], beside)};
}

// Each element of H must come from the one running reduction. Applying L to A afresh would be as stable, but
// would leave rounding errors that form a triangle. Those make the vectors of a repeated eigenvalue parallel.
View TwoSided::find_hessenberg_form(Context& context, const View& a) {
  const Index count = a.rows() - 1;
  const Index width = steps_in_a_panel(context.queue, a.element());
  for (Index first = 0; first < count; first += width) {
    const Panel columns(context.queue, a, p_, q_, offers_, steps_[0], first);
    const Panel rows(context.queue, adjoint(a), q_, p_, offers_, steps_[0], first, true);
    const Index steps = std::min(width, count - first);
    for (Index step = 0; step < steps; ++step) {
      columns.reflect(step, step + 1, 2 * step);
      rows.reflect(step, step + 1, 2 * step + 1);
    }
    columns.update_its_rows(steps);
    columns.update_the_rest(steps);
    const Reflectors own = reflectors_in(block(a, {first, a.rows()}, {first, first + steps}),
                                         rows_of(steps_[0], {first, count}), 1);
    if (first > 0) own.apply_from_the_right(context, block(a, {0, first}, {first, a.cols()}));
  }
  left_ = reflectors_in(a, steps_[0], 1);
  return block(steps_[0], {0, count}, {beta_column, beta_column + 1});
}

}  // namespace offblas
