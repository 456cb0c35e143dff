// All vectors take their substitution together, so halving the rows leaves most of it to products.
#include "core/lapack/eigenvectors.hpp"

namespace offblas {
namespace {

constexpr Index most_substituted_rows = 32;

void substitute_rows(Queue& queue, const QuasiTriangle& t, Rounding rounding, const View& y, Range rows) {
  if (rows.size() <= most_substituted_rows) {
    return queue.launch_items(schur_kernels(queue, y)["substitute"], y.rows() - rows.begin, t.matrix(), y,
                              narrowed(rows.begin), narrowed(rows.end), narrowed(rounding.rows.begin),
                              narrowed(rounding.rows.end), rounding.exponent);
  }
  const auto [upper, lower] = t.halves(rows);
  const Range vectors{lower.begin, y.rows()};
  substitute_rows(queue, t, rounding, y, lower);
  run(queue, product({minus_one, block(y, vectors, lower), transposed(block(t.matrix(), upper, lower))}, one,
                     block(y, vectors, upper)));
  substitute_rows(queue, t, rounding, y, upper);
}

}  // namespace

Eigenvectors::Eigenvectors(Workspace& workspace, Index n)
    : scaling_(workspace),
      squares_{workspace.take(n, n), workspace.take(n, n)},
      list_(workspace.take(n, 1)),
      way_back_(workspace.take_real(n, 2)) {}

void Eigenvectors::substitute(Queue& queue, Host& host, const View& t, Rounding rounding,
                              const View& y) const {
  assign(queue, y, zeros(y));
  substitute_rows(queue, QuasiTriangle(queue, host, t, list_), rounding, y, {0, t.rows()});
}

// Left vectors are the right ones of T^H, which is a Schur form too when read from its end. That exchanges
// the two columns of a real pair, which conjugates its vector as it should be.
void Eigenvectors::find(Queue& queue, Host& host, const View& t, Rounding rounding, const View& z,
                        bool are_left, const View& to) const {
  const auto& [y, v] = squares_;
  if (are_left) {
    assign(queue, y, reversed(adjoint(t)));
    rounding.rows = {t.rows() - rounding.rows.end, t.rows() - rounding.rows.begin};
    substitute(queue, host, y, rounding, v);
    assign(queue, y, reversed(v));
  } else {
    substitute(queue, host, t, rounding, y);
  }
  assign(queue, v, z);
  run(queue, Triangular{Triangular::Action::multiply, one, are_left ? upper(y) : lower(y), transposed(v)});
  scaling_.require_finite(queue, host, v);
  queue.launch(schur_kernels(queue, t)["normalise"], t.cols(), to, narrowed(is_complex(to.element())), v, t,
               way_back_);
  host.keep(to);
}

}  // namespace offblas
