// Descriptions of the routines on a matrix and vectors. For real elements, the Hermitian ones are the
// symmetric ones.
#pragma once

#include "netlib_api/operands.hpp"

namespace offblas::describe {

// y = alpha A x + beta y. With an empty A, y is not even scaled.
template <class T>
Product matrix_vector(T alpha, const View& a, const T* x, Index incx, T beta, T* y, Index incy) {
  return product({factor(alpha), a, vector(x, a.cols(), incx)}, a.cols() > 0 ? factor(beta) : one,
                 vector(y, a.rows(), incy));
}

template <class T>
Product gemv(Layout layout, Trans trans, Size m, Size n, T alpha, const T* a, Leading lda, const T* x,
             Stride incx, T beta, T* y, Stride incy) {
  return matrix_vector(alpha, applied(trans, matrix(layout, a, m, n, lda)), x, incx, beta, y, incy);
}

template <class T>
Product gbmv(Layout layout, Trans trans, Size m, Size n, Size below, Size above, T alpha, const T* a,
             Leading lda, const T* x, Stride incx, T beta, T* y, Stride incy) {
  return matrix_vector(alpha, applied(trans, band(layout, a, m, n, below, above, lda)), x, incx, beta, y,
                       incy);
}

template <class T>
Product hemv(Layout layout, Uplo uplo, Size n, T alpha, const T* a, Leading lda, const T* x, Stride incx,
             T beta, T* y, Stride incy) {
  return matrix_vector(alpha, hermitian(triangle(layout, uplo, a, n, lda)), x, incx, beta, y, incy);
}

template <class T>
Product hbmv(Layout layout, Uplo uplo, Size n, Size k, T alpha, const T* a, Leading lda, const T* x,
             Stride incx, T beta, T* y, Stride incy) {
  return matrix_vector(alpha, hermitian(band_triangle(layout, uplo, a, n, k, lda)), x, incx, beta, y, incy);
}

template <class T>
Product hpmv(Layout layout, Uplo uplo, Size n, T alpha, const T* a, const T* x, Stride incx, T beta, T* y,
             Stride incy) {
  return matrix_vector(alpha, hermitian(packed_triangle(layout, uplo, a, n)), x, incx, beta, y, incy);
}

using Action = Triangular::Action;

// The reference skips the zeros of x where it works down the columns of the storage.
inline Triangular by_triangle(Action action, Trans trans, Diag diag, const View& stored, const View& x) {
  const View a = applied(trans, with_diagonal(diag, stored));
  return {action, one, a, skipping_zeros(x, !a.transposed)};
}

template <class T, Action action>
Triangular by_full(Layout layout, Uplo uplo, Trans trans, Diag diag, Size n, const T* a, Leading lda, T* x,
                   Stride incx) {
  return by_triangle(action, trans, diag, triangle(layout, uplo, a, n, lda), vector(x, n, incx));
}

template <class T, Action action>
Triangular by_band(Layout layout, Uplo uplo, Trans trans, Diag diag, Size n, Size k, const T* a, Leading lda,
                   T* x, Stride incx) {
  return by_triangle(action, trans, diag, band_triangle(layout, uplo, a, n, k, lda), vector(x, n, incx));
}

template <class T, Action action>
Triangular by_packed(Layout layout, Uplo uplo, Trans trans, Diag diag, Size n, const T* a, T* x,
                     Stride incx) {
  return by_triangle(action, trans, diag, packed_triangle(layout, uplo, a, n), vector(x, n, incx));
}

template <class T>
constexpr auto trmv = by_full<T, Action::multiply>;
template <class T>
constexpr auto tbmv = by_band<T, Action::multiply>;
template <class T>
constexpr auto tpmv = by_packed<T, Action::multiply>;
template <class T>
constexpr auto trsv = by_full<T, Action::solve>;
template <class T>
constexpr auto tbsv = by_band<T, Action::solve>;
template <class T>
constexpr auto tpsv = by_packed<T, Action::solve>;

// The reference leaves a column of the storage alone where the row vector has a zero.
inline Product skipping_columns(Product update, bool skips = true) {
  for (Term& term : update.terms()) term.b.skips_zeros = skips;
  return update;
}

template <class T, auto as_row>
Product rank_one(Layout layout, Size m, Size n, T alpha, const T* x, Stride incx, const T* y, Stride incy,
                 T* a, Leading lda) {
  return skipping_columns(product({factor(alpha), vector(x, m, incx), as_row(vector(y, n, incy))}, one,
                                  matrix(layout, a, m, n, lda)));
}

inline constexpr View (*plain_transpose)(View) = transposed;

template <class T>
constexpr auto geru = rank_one<T, plain_transpose>;
template <class T>
constexpr auto gerc = rank_one<T, adjoint>;

// A += alpha x x^H.
inline Product hermitian_update(Factor alpha, const View& x, const View& a) {
  return skipping_columns(product({alpha, x, adjoint(x)}, one, with_real_diagonal(a)));
}

// A += alpha x y^H + conj(alpha) y x^H.
inline Product hermitian_update(Factor alpha, const View& x, const View& y, const View& a) {
  return skipping_columns(
      product({alpha, x, adjoint(y)}, {conjugated(alpha), y, adjoint(x)}, one, with_real_diagonal(a)));
}

template <class T>
Product her(Layout layout, Uplo uplo, Size n, RealOf<T> alpha, const T* x, Stride incx, T* a, Leading lda) {
  return hermitian_update(factor(alpha), vector(x, n, incx), triangle(layout, uplo, a, n, lda));
}

template <class T>
Product hpr(Layout layout, Uplo uplo, Size n, RealOf<T> alpha, const T* x, Stride incx, T* a) {
  return hermitian_update(factor(alpha), vector(x, n, incx), packed_triangle(layout, uplo, a, n));
}

template <class T>
Product her2(Layout layout, Uplo uplo, Size n, T alpha, const T* x, Stride incx, const T* y, Stride incy,
             T* a, Leading lda) {
  return hermitian_update(factor(alpha), vector(x, n, incx), vector(y, n, incy),
                          triangle(layout, uplo, a, n, lda));
}

template <class T>
Product hpr2(Layout layout, Uplo uplo, Size n, T alpha, const T* x, Stride incx, const T* y, Stride incy,
             T* a) {
  return hermitian_update(factor(alpha), vector(x, n, incx), vector(y, n, incy),
                          packed_triangle(layout, uplo, a, n));
}

}  // namespace offblas::describe
