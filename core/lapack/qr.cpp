// A = Q R by halving the columns, and applying and forming Q a group of reflectors at a time.
#include "core/lapack/panel.hpp"

namespace offblas {
namespace {

// Reflectors are applied this many at a time: more cost more in their products with each other.
constexpr Index group = 512;

// LAPACK projects data by this many at a time, or one at a time if there are no more. Each step then meets
// only what the earlier ones have left, which in a close fit is far less than the data, and so rounds less.
constexpr Index lapacks_group = 32;

// With more columns than this, so small a group would be bound by the device's memory.
constexpr Index most_finely_projected_cols = 256;

// A group of reflectors, ready to apply. Each one changes C by -v w^T, where w is tau times the product of v
// with C as the earlier ones have left it. That makes the rows w a triangular system.
class Reflection {
 public:
  Reflection(Context& context, const View& reflectors, const View& tau, bool adjoint)
      : queue_(context.queue),
        workspace_(context.workspace),
        v_(workspace_.take(reflectors.rows(), reflectors.cols())),
        weighted_(workspace_.take(v_.rows(), v_.cols())),
        coupling_(workspace_.take(v_.cols(), v_.cols())) {
    assign(queue_, v_, unit(lower(reflectors)));
    assign(queue_, weighted_, v_, adjoint ? tau : conjugated(tau));
    coupling_ = adjoint ? lower(coupling_) : upper(coupling_);
    if (v_.cols() > 1) run(queue_, product({one, offblas::adjoint(weighted_), v_}, zero, coupling_));
  }

  void apply(const View& c) const {
    const View w = Workspace(workspace_).take(v_.cols(), c.cols());
    run(queue_, product({one, adjoint(weighted_), c}, zero, w));
    if (v_.cols() > 1) solve(queue_, unit(coupling_), w);
    run(queue_, product({minus_one, v_, w}, one, c));
  }

  // The T for which the reflectors are I - V T V^H.
  void form_factor(const View& t, const View& tau) const {
    const View w = Workspace(workspace_).take(v_.cols(), v_.cols());
    assign(queue_, w, identity(w), tau);
    solve(queue_, unit(coupling_), w);
    assign(queue_, upper(rebased(t)), w);
  }

 private:
  Queue& queue_;
  Workspace workspace_;
  View v_;
  View weighted_;
  View coupling_;
};

void for_each_group(Index reflectors, Index size, bool forwards, auto&& visit) {
  const Index groups = divide_up(reflectors, size);
  for (Index number = 0; number < groups; ++number) {
    const Index first = (forwards ? number : groups - 1 - number) * size;
    visit(Range{first, std::min(first + size, reflectors)});
  }
}

void apply_in_groups(Context& context, Index size, const View& reflectors, const View& tau, const View& c,
                     bool adjoint) {
  for_each_group(tau.rows(), size, adjoint, [&](Range some) {
    const Range rows{some.begin, c.rows()};
    Reflection(context, block(reflectors, rows, some), rows_of(tau, some), adjoint).apply(rows_of(c, rows));
  });
}

void reflect_columns(Context& context, const View& a, const View& tau, Range done, Range cols) {
  context.feed.need_a(cols.end);
  const Range rows{done.begin, a.rows()};
  apply_in_groups(context, group, block(a, rows, done), rows_of(tau, done), block(a, rows, cols), true);
}

// A whole group is made ready only once if it then passes over all later columns. So that is the way, after
// a first part that gives those the time to arrive.
Range first_part(Range cols, Index panel_cols) {
  const Index grain = std::max(group, panel_cols);
  if (cols.size() <= grain) return halves(cols, panel_cols)[0];
  return {cols.begin, cols.begin + (cols.begin == 0 ? round_up(cols.size() / 4, grain) : grain)};
}

void factor_columns(Context& context, const View& a, const View& tau, Range cols) {
  const View panel = block(a, {cols.begin, a.rows()}, cols);
  const PanelMethod method(context, PanelMethod::Kind::qr, a.element(), panel.rows());
  const Index width = method.most_cols();
  if (cols.size() <= width) {
    method.factor(panel, tau, cols.begin);
    return context.feed.deliver(cols.end);
  }
  const Range left = first_part(cols, width);
  const Range right{left.end, cols.end};
  factor_columns(context, a, tau, left);
  reflect_columns(context, a, tau, left, right);
  factor_columns(context, a, tau, right);
}

}  // namespace

Index reflection_bytes(Element element, Index rows, Index reflectors, Index cols) {
  const Index count = std::min(reflectors, group);
  return 2 * matrix_bytes(element, rows, count) + matrix_bytes(element, count, count + cols);
}

void apply_q(Context& context, const View& reflectors, const View& tau, const View& c, bool adjoint) {
  apply_in_groups(context, adjoint && tau.rows() <= lapacks_group ? 1 : group, reflectors, tau, c, adjoint);
}

void multiply_by_q(Context& context, const View& c, const View& reflectors, const View& tau) {
  apply_in_groups(context, group, conjugated(reflectors), conjugated(tau), transposed(c), true);
}

void project(Context& context, const View& reflectors, const View& tau, const View& data) {
  if (tau.rows() <= lapacks_group || data.cols() > most_finely_projected_cols)
    return apply_q(context, reflectors, tau, data, true);
  apply_in_groups(context, lapacks_group, reflectors, tau, data, true);
}

void factor_qr(Context& context, const View& a, const View& tau, Index settled) {
  const Range square{0, tau.rows()};
  const Range open{settled, square.end};
  if (settled > 0) reflect_columns(context, a, tau, {0, settled}, open);
  factor_columns(context, a, tau, open);
  if (square.end < a.cols()) reflect_columns(context, a, tau, square, {square.end, a.cols()});
}

Index Qr::workspace_bytes() const { return reflection_bytes(a.element(), a.rows(), tau.rows(), a.cols()); }

void Qr::run(Context& context) const {
  factor_qr(context, a, tau, settled);
  finish_strands(context, strands());
}

Index BlockedQr::workspace_bytes() const {
  const auto bytes = [&](Index rows, Index cols) { return matrix_bytes(a.element(), rows, cols); };
  const Index of_a_block = 2 * (bytes(a.rows(), t.rows()) + bytes(t.rows(), t.rows()));
  return bytes(t.cols(), 1) +
         std::max(of_a_block, reflection_bytes(a.element(), a.rows(), t.cols(), a.cols()));
}

Index BlockedQr::run(Context& context, Host& host) const {
  const View tau = context.workspace.take(t.cols(), 1);
  assign(context.queue, factors, a);
  assign(context.queue, t, old_t);
  factor_qr(context, factors, tau);
  for (Index first = 0; first < t.cols(); first += t.rows()) {
    const Range some{first, std::min(first + t.rows(), t.cols())};
    Reflection(context, block(factors, {first, a.rows()}, some), rows_of(tau, some), false)
        .form_factor(block(t, {0, some.size()}, some), rows_of(tau, some));
  }
  host.keep(factors);
  host.keep(t);
  return 0;
}

Index ApplyQ::workspace_bytes() const {
  return reflection_bytes(a.element(), a.rows(), a.cols(), std::min(b.cols(), right_side_cols));
}

void ApplyQ::run(Context& context) const {
  finish_strands(context, strands(), [&](const View& some) {
    adjoint ? project(context, a, tau, some) : apply_q(context, a, tau, some, false);
  });
}

Index FormQ::workspace_bytes() const { return reflection_bytes(a.element(), a.rows(), tau.rows(), a.cols()); }

// Going backwards, the columns to the left of a group are still those of the identity, and it leaves them so.
void FormQ::run(Context& context) const {
  context.feed.need_a(a.cols());
  const auto start_from_identity = [&](Range cols) {
    assign(context.queue, cols_of(a, cols), identity(cols_of(a, cols)));
  };
  if (tau.rows() < a.cols()) start_from_identity({tau.rows(), a.cols()});
  for_each_group(tau.rows(), group, false, [&](Range some) {
    const Range rows{some.begin, a.rows()};
    const Reflection reflection(context, block(a, rows, some), rows_of(tau, some), false);
    start_from_identity(some);
    reflection.apply(block(a, rows, {some.begin, a.cols()}));
  });
  finish_strands(context, strands());
}

}  // namespace offblas
