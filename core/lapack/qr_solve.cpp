// A system of full rank by the QR factorisation of A or of A^H, whichever is tall.
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

struct Memory {
  Memory(Workspace& workspace, const QrSolve& task)
      : is_wide(task.a.rows() < task.a.cols()),
        scaling(workspace),
        tall(is_wide ? workspace.take(task.a.cols(), task.a.rows()) : task.factors),
        tau(workspace.take(tall.cols(), 1)) {}

  bool is_wide;
  Scaling scaling;
  View tall;
  View tau;
};

}  // namespace

Index QrSolve::workspace_bytes() const {
  Workspace measure(a.element());
  const View tall = Memory(measure, *this).tall;
  return measure.used_bytes() +
         reflection_bytes(a.element(), tall.rows(), tall.cols(), std::max(tall.cols(), b.cols()));
}

Index QrSolve::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const auto [is_wide, scaling, tall, tau] = Memory(context.workspace, *this);
  // LAPACK scales those near the ends of the range, and returns the factors of the scaled matrix.
  for (const View& input : {a, b}) {
    if (std::abs(scaling.exponent_of(queue, host, input)) > roomy_exponent(a.element())) throw Declined();
  }
  assign(queue, tall, is_wide ? offblas::adjoint(a) : a);
  factor_qr(context, tall, tau);
  if (is_wide) assign(queue, factors, offblas::adjoint(tall));

  const Range square{0, tall.cols()};
  const View r = upper(rows_of(tall, square));
  offblas::run(queue, product({}, zero, x));
  assign(queue, rows_of(x, {0, b.rows()}), b);
  if (adjoint == is_wide) {
    project(context, tall, tau, x);
    solve(queue, r, rows_of(x, square));
  } else {
    solve(queue, offblas::adjoint(r), rows_of(x, square));
    apply_q(context, tall, tau, x, false);
  }
  scaling.keep_if_finite(queue, host, x);  // A singular R shows here.
  host.keep(factors);
  return 0;
}

}  // namespace offblas
