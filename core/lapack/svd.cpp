// A wide matrix is transposed, a tall one is made square by QR, and reflectors make it bidiagonal.
#include "core/lapack/band_solver.hpp"
#include "core/lapack/grading.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

// U or V: QR's reflectors, if there are any, times the reduction's, times the vectors of the bidiagonal
// matrix.
struct Side {
  Reflectors outer;
  Reflectors inner;
  const BandSolver* solver;
  bool is_left;  // Of the bidiagonal matrix.
  Index order;

  void reflect(Context& context, const View& c, bool adjoint = false) const {
    (adjoint ? outer : inner).apply(context, c, adjoint);
    (adjoint ? inner : outer).apply(context, c, adjoint);
  }

  // Its first columns, or all.
  void form(Context& context, const View& to) const {
    assign(context.queue, to, identity(to));
    solver->copy_vectors(context.queue, block(to, {0, order}, {0, order}), is_left);
    reflect(context, to);
  }
};

Side conjugated(Side side) {
  side.outer = conjugated(side.outer);
  side.inner = conjugated(side.inner);
  return side;
}

class Decomposition {
 public:
  Decomposition(Workspace& workspace, const View& a, bool wants_u, bool wants_v, int widest_spread)
      : is_wide_(a.rows() < a.cols()),
        a_(is_wide_ ? transposed(a) : a),
        order_(a_.cols()),
        has_qr_(repays_qr(a_.rows(), order_)),
        grading_(workspace, a_.rows(), order_, widest_spread),
        copy_(workspace.take(a_.rows(), order_)),
        tau_(workspace.take(has_qr_ ? order_ : 0, 1)),
        core_(has_qr_ ? workspace.take(order_, order_) : copy_),
        reduction_(workspace, core_.rows(), order_),
        solver_(workspace, BandSolver::Shape::bidiagonal, order_,
                (is_wide_ ? wants_v : wants_u) ? BandSolver::Vectors::both
                : wants_u || wants_v           ? BandSolver::Vectors::right
                                               : BandSolver::Vectors::none) {}

  // The singular values, divided by two to the exponent().
  std::vector<double> compute(Context& context, Host& host) {
    exponent_ = grading_.copy_if_even(context.queue, host, copy_, a_);
    if (has_qr_) {
      factor_qr(context, copy_, tau_);
      assign(context.queue, core_, upper(rows_of(copy_, {0, order_})));
    }
    return solver_.solve(context.queue, host, reduction_.bidiagonalise(context, host, core_));
  }

  int exponent() const { return exponent_; }
  Side u() const { return is_wide_ ? conjugated(right()) : left(); }
  Side v() const { return is_wide_ ? conjugated(left()) : right(); }

  void keep_vt(Context& context, Host& host, const View& vt) const {
    if (vt.window.empty()) return;
    conjugated(v()).form(context, transposed(vt));
    host.keep(vt);
  }

  // `cols` is the most that go through reflectors at once.
  Index workspace_bytes(const Workspace& measure, Index cols) const {
    return std::max(
        solver_.peak_bytes(),
        measure.used_bytes() + reflection_bytes(a_.element(), a_.rows(), order_, std::max(cols, order_)));
  }

 private:
  Side left() const { return {{copy_, tau_}, reduction_.left(), &solver_, true, order_}; }
  Side right() const { return {{}, reduction_.right(), &solver_, false, order_}; }

  bool is_wide_;
  View a_;  // Transposed if it is wide.
  Index order_;
  bool has_qr_;
  Grading grading_;
  View copy_;
  View tau_;
  View core_;
  TwoSided reduction_;
  BandSolver solver_;
  int exponent_ = 0;
};

int spread_of(const Svd& task) { return task.is_reduced ? any_spread : spread_for_spectra(task.a); }

struct Fit {
  Fit(Workspace& workspace, const LeastSquares& task)
      : scaling(workspace),
        svd(workspace, task.a, true, true, task.is_reduced ? any_spread : narrow_spread),
        vectors(workspace.take(task.values.rows(), task.values.rows())),
        reciprocals(workspace.take(vectors.rows(), 1)),
        components(workspace.take(vectors.rows(), task.b.cols())) {}

  Scaling scaling;
  Decomposition svd;
  View vectors;
  View reciprocals;
  View components;
};

}  // namespace

Index Svd::workspace_bytes() const {
  Workspace measure(a.element());
  const Decomposition svd(measure, a, !u.window.empty(), !vt.window.empty(), spread_of(*this));
  return svd.workspace_bytes(measure, std::max(u.cols(), vt.rows()));
}

Index Svd::run(Context& context, Host& host) const {
  Decomposition svd(context.workspace, a, !u.window.empty(), !vt.window.empty(), spread_of(*this));
  const std::vector<double> found = svd.compute(context, host);
  keep_values(host, values, found, svd.exponent());
  if (!u.window.empty()) {
    svd.u().form(context, u);
    host.keep(u);
  }
  svd.keep_vt(context, host, vt);
  return values.rows();
}

Index LeastSquares::workspace_bytes() const {
  Workspace measure(a.element());
  const Fit fit(measure, *this);
  return fit.svd.workspace_bytes(measure, b.cols());
}

// X = V S^+ U^H B.
Index LeastSquares::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  Fit fit(context.workspace, *this);
  const Range square{0, values.rows()};
  const View projected = rows_of(x, {0, a.rows()});
  // B is scaled down no further than it must be, since its columns may differ by most of the range.
  const int b_size = fit.scaling.exponent_of(queue, host, b);
  const int b_exponent = b_size - std::clamp(b_size, 0, roomy_exponent(a.element()));
  assign(queue, projected, b, {}, -b_exponent);
  const std::vector<double> found = fit.svd.compute(context, host);
  keep_values(host, values, found, fit.svd.exponent());

  const double least = std::max(cutoff * found[0], std::ldexp(1.0, -roomy_exponent(a.element())));
  HostMatrix reciprocals(fit.reciprocals);
  Index rank = 0;
  for (; rank < square.end && found[rank] > least; ++rank) reciprocals.set(rank, 0, 1 / found[rank]);
  reciprocals.upload(host);

  const Side u = fit.svd.u();
  const Side v = fit.svd.v();
  u.reflect(context, projected, true);
  u.solver->copy_vectors(queue, fit.vectors, u.is_left);
  assign(queue, fit.vectors, fit.vectors, fit.reciprocals);
  offblas::run(queue, product({one, transposed(fit.vectors), rows_of(x, square)}, zero, fit.components));
  const View solution = rows_of(x, {0, a.cols()});
  offblas::run(queue, product({}, zero, solution));
  v.solver->copy_vectors(queue, fit.vectors, v.is_left);
  offblas::run(queue, product({one, fit.vectors, fit.components}, zero, rows_of(x, square)));
  v.reflect(context, solution);

  assign(queue, solution, solution, {}, b_exponent - fit.svd.exponent());
  const View residual = rows_of(x, {a.cols(), x.rows()});
  if (!residual.window.empty()) assign(queue, residual, residual, {}, b_exponent);
  fit.scaling.keep_if_finite(queue, host, x);
  fit.svd.keep_vt(context, host, vt);
  return rank;
}

}  // namespace offblas
