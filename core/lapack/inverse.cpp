// Inverses from factors, each by solving against the identity.
#include "core/lapack/lapack.hpp"

namespace offblas {
namespace {

// A solve is a long chain of launches however few its columns, but works on the zeros above them.
constexpr Index inverted_cols = 2048;

}  // namespace

// Later columns of the inverse do not depend on earlier columns of L.
void invert_triangle(Context& context, const View& l, bool is_result) {
  const Index n = l.rows();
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

Index triangle_inversion_elements(Index n) { return Workspace::elements(n, std::min(n, inverted_cols)); }

// X U = I and then Y L = X, which keeps the residual Y A - I small, as LAPACK's order does.
void invert_by_lu(Context& context, const View& a) {
  invert_triangle(context, transposed(upper(a)), false);
  const View l = unit(lower(Workspace(context.workspace).take(a.rows(), a.cols())));
  assign(context.queue, l, a);
  assign(context.queue, written_part(unit(lower(a))), identity(a));
  solve(context.queue, transposed(l), transposed(a));
}

void invert_by_cholesky(Context& context, const View& l) {
  invert_triangle(context, l, false);
  const View x = Workspace(context.workspace).take(l.rows(), l.cols());
  assign(context.queue, x, l);
  run(context.queue, product({one, adjoint(x), x}, zero, l));
}

}  // namespace offblas
