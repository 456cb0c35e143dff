// Descriptions of the factorisations that reveal a rank. The complex forms of QR have a real workspace too.
#pragma once

#include "netlib_api/lapack/operands.hpp"

namespace offblas::describe {

template <class T>
LapackCall geqp3(Size m, Size n, T* a, Leading lda, void* jpvt, T* tau, T* work, Lwork lwork, void* info) {
  const View matrix = general(a, m, n, lda);
  return {
      PivotedQr{matrix, matrix, vector(tau, std::min(m.value, n.value), 1), pivots(jpvt, n), pivots(jpvt, n)},
      info, scratchpad(work, lwork, m == 0 ? 1 : (Complex<T> ? 1 : 3) * n + 1)};
}

template <class T>
LapackCall complex_geqp3(Size m, Size n, T* a, Leading lda, void* jpvt, T* tau, T* work, Lwork lwork,
                         RealOf<T>* /*rwork*/, void* info) {
  return geqp3(m, n, a, lda, jpvt, tau, work, lwork, info);
}

template <class T>
LapackCall gelsy(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, void* jpvt, RealOf<T> rcond,
                 void* rank, T* work, Lwork lwork, void* info) {
  const auto [k, longer] = std::minmax(m.value, n.value);
  const View matrix = general(a, m, n, lda);
  const View x = general(b, longer, nrhs, ldb);
  const View order = pivots(jpvt, k * nrhs > 0 ? n.value : 0);
  const Index least = k + std::max({Complex<T> ? n + 1 : 3 * n + 1, 2 * k, k + nrhs});
  return {PivotedSolve{matrix, matrix, order, order, rows_of(x, {0, m}), x, rcond},
          info,
          loose_scratchpad(work, lwork, least),
          {.count = rank}};
}

template <class T>
LapackCall complex_gelsy(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, void* jpvt,
                         RealOf<T> rcond, void* rank, T* work, Lwork lwork, RealOf<T>* /*rwork*/,
                         void* info) {
  return gelsy(m, n, nrhs, a, lda, b, ldb, jpvt, rcond, rank, work, lwork, info);
}

template <class T>
LapackCall pstrf(Uplo uplo, Size n, T* a, Leading lda, void* piv, void* rank, RealOf<T> tol,
                 RealOf<T>* /*work*/, void* info) {
  const View triangle = with_real_diagonal(as_lower(uplo, a, n, lda));
  return {PivotedCholesky{triangle, triangle, pivots(piv, n), tol}, info, {}, {.count = rank}};
}

}  // namespace offblas::describe
