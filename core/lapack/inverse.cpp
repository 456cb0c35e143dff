// Inverses from factors, each by solving against the identity.
#include "core/lapack/algorithm.hpp"

namespace offblas {
namespace {

// A solve is a long chain of launches however few its columns, but works on the zeros above them.
constexpr Index inverted_cols = 2048;

// Later columns of the inverse do not depend on earlier columns of L.
void invert_triangle(Context& context, const View& l, bool is_result) {
  const Index n = l.rows();
  context.feed.need_a(n);
  for (Index first = 0; first < n; first += inverted_cols) {
    const Range rows{first, n};
    const Range cols{first, std::min(first + inverted_cols, n)};
    const View x = Workspace(context.workspace).take(rows.size(), cols.size());
    assign(context.queue, x, identity(x));
    solve(context.queue, block(l, rows, rows), x);
    assign(context.queue, block(written_part(l), rows, cols), x);
    if (is_result) context.feed.deliver(cols.end);
  }
}

}  // namespace

Index TriangularInverse::workspace_bytes() const {
  return matrix_bytes(a.element(), a.rows(), std::min(a.cols(), inverted_cols));
}

void TriangularInverse::run(Context& context) const { invert_triangle(context, a, true); }

Index CholeskyInverse::workspace_bytes() const { return matrix_bytes(a.element(), a.rows(), a.cols()); }

void CholeskyInverse::run(Context& context) const {
  invert_triangle(context, a, false);
  const View x = context.workspace.take(a.rows(), a.cols());
  assign(context.queue, x, a);
  offblas::run(context.queue, product({one, adjoint(x), x}, zero, a));
  finish_strands(context, strands());
}

Index LuInverse::workspace_bytes() const { return matrix_bytes(a.element(), a.rows(), a.cols()); }

// X U = I and then Y L = X, which keeps the residual Y A - I small, as LAPACK's order does.
void LuInverse::run(Context& context) const {
  invert_triangle(context, transposed(upper(a)), false);
  const View l = unit(lower(context.workspace.take(a.rows(), a.cols())));
  assign(context.queue, l, a);
  assign(context.queue, written_part(unit(lower(a))), identity(a));
  solve(context.queue, transposed(l), transposed(a));
  finish_strands(context, strands());
}

}  // namespace offblas
