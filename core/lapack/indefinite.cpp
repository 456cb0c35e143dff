// A result that is not finite comes of a singular matrix or of such an input, and either is declined.
#include "core/lapack/indefinite_factors.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

struct IndefiniteMemory {
  IndefiniteMemory(Workspace& workspace, const View& a) : scaling(workspace), factors(workspace, a) {}

  Scaling scaling;
  IndefiniteFactors factors;
};

// `cols` is how many columns of A's length a solve has in the workspace.
Index indefinite_bytes(const View& a, Index cols) {
  Workspace measure(a.element());
  const IndefiniteFactors factors = IndefiniteMemory(measure, a).factors;
  return measure.used_bytes() + std::max(factors.bytes_to_factor(), factors.bytes_to_solve(cols));
}

}  // namespace

Index Indefinite::workspace_bytes() const { return indefinite_bytes(a, b.cols()); }

Index Indefinite::run(Context& context, Host& host) const {
  const IndefiniteMemory memory(context.workspace, a);
  memory.scaling.require_finite(context.queue, host, a);
  const std::vector<Index> steps = memory.factors.factor(context, host, factors, pivots);
  memory.scaling.keep_if_finite(context.queue, host, factors);
  if (b.window.empty()) return 0;
  memory.factors.straighten(context.queue, host, steps);
  memory.factors.solve(context, x, b);
  memory.scaling.keep_if_finite(context.queue, host, x);
  return 0;
}

Index IndefiniteSolve::workspace_bytes() const { return indefinite_bytes(a, b.cols()); }

Index IndefiniteSolve::run(Context& context, Host& host) const {
  const IndefiniteMemory memory(context.workspace, a);
  memory.factors.load(context.queue, host, pivots);
  memory.factors.solve(context, x, b);
  memory.scaling.keep_if_finite(context.queue, host, x);
  return 0;
}

Index IndefiniteInverse::workspace_bytes() const { return indefinite_bytes(a, 2 * a.cols()); }

Index IndefiniteInverse::run(Context& context, Host& host) const {
  const IndefiniteMemory memory(context.workspace, a);
  memory.factors.load(context.queue, host, pivots);
  memory.factors.invert(context, inverse);
  memory.scaling.keep_if_finite(context.queue, host, inverse);
  return 0;
}

}  // namespace offblas
