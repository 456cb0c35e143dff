// Each copies its matrix on the device, and runs the task that works in place on the copy.
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

struct WorkingCopy {
  WorkingCopy(Workspace& workspace, const View& like)
      : scaling(workspace),
        matrix(workspace.take(like.rows(), like.cols())),
        pivots(workspace.take_integers(std::min(like.rows(), like.cols()))),
        diagonal(workspace.take(pivots.rows(), 1)) {}

  static Index bytes(const View& like) {
    Workspace measure(like.element());
    const WorkingCopy copy(measure, like);
    return measure.used_bytes();
  }

  Scaling scaling;
  View matrix;
  View pivots;
  View diagonal;
};

}  // namespace

Index Solution::workspace_bytes() const { return WorkingCopy::bytes(a); }

Index Solution::run(Context& context, Host& host) const {
  const WorkingCopy copy(context.workspace, a);
  assign(context.queue, copy.matrix, a);
  assign(context.queue, x, b.window.empty() ? identity(a) : b);
  Lu{copy.matrix, copy.pivots, x}.run(context);
  copy.scaling.keep_if_finite(context.queue, host, x);
  return 0;
}

Index Determinant::workspace_bytes() const { return WorkingCopy::bytes(a); }

Index Determinant::run(Context& context, Host& host) const {
  const WorkingCopy copy(context.workspace, a);
  assign(context.queue, copy.matrix, a);
  Lu{copy.matrix, copy.pivots}.run(context);
  assign(context.queue, copy.diagonal, diagonal_of(copy.matrix));
  HostMatrix diagonal(copy.diagonal);
  diagonal.download(host);
  const std::vector<Index> pivots = fetch_integers(host, copy.pivots);
  Complex64 unit = 1;
  double sum = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    const double size = std::abs(diagonal.value(row));
    if (std::isinf(size)) throw Declined();
    unit *= diagonal.value(row) / (pivots[row] == row + 1 ? size : -size);
    sum += std::log(size);
  }
  HostMatrix result(sign);
  result.set(0, 0, unit);
  result.upload(host);
  host.keep(sign);
  keep_values(host, logarithm, {sum}, 0);
  return 0;
}

Index CholeskyFactor::workspace_bytes() const { return WorkingCopy::bytes(a); }

Index CholeskyFactor::run(Context& context, Host& host) const {
  const WorkingCopy copy(context.workspace, a);
  const View triangle = with_real_diagonal(lower(copy.matrix));
  assign(context.queue, triangle, a);
  factor_cholesky(context, triangle);
  assign(context.queue, l, triangle);
  copy.scaling.keep_if_finite(context.queue, host, l);
  return 0;
}

Index QrFactors::workspace_bytes() const { return WorkingCopy::bytes(a) + Qr{a, tau}.workspace_bytes(); }

Index QrFactors::run(Context& context, Host& host) const {
  const WorkingCopy copy(context.workspace, a);
  assign(context.queue, copy.matrix, a);
  factor_qr(context, copy.matrix, tau);
  assign(context.queue, factors, copy.matrix);
  copy.scaling.keep_if_finite(context.queue, host, factors);
  host.keep(tau);
  return 0;
}

Index QOfFactors::workspace_bytes() const { return WorkingCopy::bytes(q) + FormQ{q, tau}.workspace_bytes(); }

Index QOfFactors::run(Context& context, Host& host) const {
  const WorkingCopy copy(context.workspace, q);
  assign(context.queue, cols_of(copy.matrix, {0, a.cols()}), a);
  FormQ{copy.matrix, tau}.run(context);
  assign(context.queue, q, copy.matrix);
  copy.scaling.keep_if_finite(context.queue, host, q);
  return 0;
}

Index Gram::run(Context& context, Host& host) const {
  offblas::run(context.queue, outlined(product({one, a, transposed(a)}, zero, lower(c))));
  assign(context.queue, written_part(unit(lower(transposed(c)))), c);
  host.keep(c);
  return 0;
}

}  // namespace offblas
