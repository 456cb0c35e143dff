// A panel of steps, as kernels/two_sided.cl describes them, and then one product for the rest of the matrix.
// Once the rest is small, kernels/held_sweep.cl takes it whole.
#include "core/lapack/two_sided.hpp"

#include "core/lapack/host_matrix.hpp"
#include "core/lapack/mail.hpp"

namespace offblas {
namespace {

enum StepColumn : std::uint8_t { tau_column, beta_column, diagonal_column, step_columns };

constexpr Index least_passed_cols = 4;  // By a work-group.

}  // namespace

// What is left of the matrix at a panel's first step.
class TwoSided::Panel {
 public:
  Panel(Queue& queue, const TwoSided& owner, Form form, const View& a, Index first)
      : queue_(queue),
        owner_(owner),
        kernels_(queue.kernels(Program::two_sided, {a.element(), a.element()})),
        form_(form) {
    const auto own = [&](const View& view, Index end) { return rows_of(view, {first, end}); };
    const View rest = block(a, {first, a.rows()}, {first, a.cols()});
    const View p = own(owner.p_, a.rows());
    const View q = own(owner.q_, a.cols());
    sides_ = {{{rest, p, q, own(owner.steps_[0], a.cols())},
               {form == Form::tridiagonal ? rest : adjoint(rest), q, p,
                own(owner.steps_[form == Form::bidiagonal ? 1 : 0], a.cols())}}};
  }

  // Of reflectors on each side.
  Index most_reflectors() const { return kernels_.tuning()["panel_depth"] / 2; }

  void take_steps(Index count) {
    const Index row_lanes = kernels_.tuning()["row_lanes"];
    const Index passed_cols = form_ != Form::tridiagonal ? cols_of_a_pass(row_lanes) : 0;
    const auto take_step = [&](Index step, const Slices& sums) {
      launch(kernels_[form_ == Form::tridiagonal ? "take_hermitian_step" : "take_step"], step, row_lanes,
             sums.buffer, narrowed(sums.count));
    };
    launch(kernels_["begin_panel"], -1, row_lanes);
    if (passed_cols == 0) {
      for (Index step = 0; step < count; ++step) take_step(step, multiply(step));
      return;
    }
    for (Index step = 0; step < count; step += 2) {
      const Slices sums = pass(step, passed_cols);
      if (step + 1 < count) take_step(step + 1, sums);
    }
  }

  // After so many reflectors on each side.
  void update_the_rest(Index reflectors) const {
    const View& a = sides_[0].a;
    const Range rows{reflectors, a.rows()};
    const Range cols{reflectors, a.cols()};
    if (cols.empty()) return;
    update(without_mirror(block(a, rows, cols)), rows, cols, reflectors);
    queue_.submit();
  }

  // From the diagonal on, of which only a Hessenberg form keeps anything.
  void update_its_rows(Index reflectors) const {
    const View& a = sides_[0].a;
    const Range own{0, reflectors};
    const Range cols{reflectors, a.cols()};
    update(upper(block(a, own, own)), own, own, reflectors);
    update(block(a, own, cols), own, cols, reflectors);
  }

 private:
  struct Side {
    View a;
    View p;
    View q;
    View steps;
  };

  // So that each compute unit has as many work-groups as the next. Zero if one cannot hold a column.
  Index cols_of_a_pass(Index most) const {
    const View& a = sides_[0].a;
    const Index units = queue_.device().info().compute_units;
    const Index groups = round_up(divide_up(a.cols(), most), units);
    const Index cols = std::max(divide_up(a.cols(), groups), least_passed_cols);
    const Index column_bytes = a.rows() * size_of(a.element());
    const bool fits =
        column_bytes <= Index{kernels_.tuning()["item_bytes"]} * kernels_.tuning()["group_size"] &&
        column_bytes * divide_up(a.cols(), cols) <= queue_.scratch_limit();
    return fits && queue_.may_choose(Program::two_sided_pass) ? cols : 0;
  }

  // Takes the step, and gives the product for the next.
  Slices pass(Index step, Index cols) {
    const View& a = sides_[0].a;
    const Index groups = divide_up(a.cols(), cols);
    const BufferId partials = queue_.scratch(Scratch::partials, groups * a.rows() * size_of(a.element()));
    launch(queue_.kernels(Program::two_sided_pass, {a.element(), a.element()})["pass"], step, cols, partials);
    return {partials, groups};
  }

  // A pass over a matrix that begins where the last one ended finds that part in the cache.
  Slices multiply(Index step) const {
    const Index turn = step % 2;
    const View& a = sides_.at(turn).a;
    const View x = block(owner_.xs_, {0, a.rows()}, {turn, turn + 1});
    return form_ == Form::tridiagonal ? multiply_symmetric(queue_, a, x, turn == 1)
                                      : multiply_in_slices(queue_, adjoint(a), x);
  }

  void update(const View& part, Range rows, Range cols, Index reflectors) const {
    const Range depth{0, 2 * reflectors};
    const Term term{minus_one, block(sides_[0].p, rows, depth), adjoint(block(sides_[0].q, cols, depth))};
    run(queue_, product(term, one, part));
  }

  void launch(Kernel& kernel, Index step, Index width, const auto&... more) {
    const auto& [a, p, q, steps] = sides_.at(step % 2 == 0 ? 0 : 1);
    const Index groups = divide_up(a.cols(), width);
    queue_.launch(kernel, groups, a, p, q, owner_.xs_, owner_.offers_, steps,
                  static_cast<std::int32_t>(form_), narrowed(step),
                  narrowed(std::exchange(offering_groups_, groups)), narrowed(width), more...);
  }

  Queue& queue_;
  const TwoSided& owner_;
  Kernels& kernels_;
  Form form_;
  std::array<Side, 2> sides_{};  // As the even steps see it, and the odd ones.
  Index offering_groups_ = 0;
};

namespace {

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
    : p_(workspace.take(rows, most_panel_depth)),
      q_(workspace.take(cols, most_panel_depth)),
      xs_(workspace.take(rows, 2)),
      offers_(workspace.take(most_panel_depth + 1, 2 * divide_up(rows, least_passed_cols))),
      steps_{workspace.take(cols, step_columns), workspace.take(cols, step_columns)} {}

Band TwoSided::tridiagonalise(Context& context, Host& host, const View& a) {
  const Index n = a.rows();
  for (Index first = 0, width = 0; first < n; first += width) {
    if (const Rest rest(context, hermitian(lower(a)), first); rest.is_small()) {
      rest.tridiagonalise(steps_[0]);
      break;
    }
    Panel panel(context.queue, *this, Form::tridiagonal, hermitian(lower(a)), first);
    width = panel.most_reflectors();
    const Index reflectors = std::min(width, n - 1 - first);
    panel.take_steps(reflectors);
    if (reflectors == width) panel.update_the_rest(reflectors);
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
    Panel panel(context.queue, *this, Form::bidiagonal, a, first);
    width = std::min(panel.most_reflectors(), n - first);
    panel.take_steps(2 * width - (first + width == n ? 1 : 0));  // The last row has no reflector.
    panel.update_the_rest(width);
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
  for (Index first = 0, width = 0; first < count; first += width) {
    Panel panel(context.queue, *this, Form::hessenberg, a, first);
    width = std::min(panel.most_reflectors(), count - first);
    panel.take_steps(2 * width);
    panel.update_its_rows(width);
    panel.update_the_rest(width);
    const Reflectors own = reflectors_in(block(a, {first, a.rows()}, {first, first + width}),
                                         rows_of(steps_[0], {first, count}), 1);
    if (first > 0) own.apply_from_the_right(context, block(a, {0, first}, {first, a.cols()}));
  }
  left_ = reflectors_in(a, steps_[0], 1);
  return block(steps_[0], {0, count}, {beta_column, beta_column + 1});
}

}  // namespace offblas
