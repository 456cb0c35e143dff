// Descriptions of the routines for linear equations and QR.
#pragma once

#include "netlib_api/lapack/operands.hpp"

namespace offblas::describe {

template <class T>
LapackCall getrf(Size m, Size n, T* a, Leading lda, void* ipiv, void* info) {
  return {Lu{general(a, m, n, lda), pivots(ipiv, std::min(m.value, n.value))}, info};
}

template <class T>
LapackCall gesv(Size n, Size nrhs, T* a, Leading lda, void* ipiv, T* b, Leading ldb, void* info) {
  return {Lu{general(a, n, n, lda), pivots(ipiv, n), general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall getrs(Trans trans, Size n, Size nrhs, const T* a, Leading lda, const void* ipiv, T* b, Leading ldb,
                 void* info) {
  return {LuSolve{applied(trans, general(a, n, n, lda)), pivots(ipiv, n), general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall getri(Size n, T* a, Leading lda, const void* ipiv, T* work, Lwork lwork, void* info) {
  return {LuInverse{{general(a, n, n, lda)}, pivots(ipiv, n)}, info, scratchpad(work, lwork, n)};
}

template <class T>
LapackCall potrf(Uplo uplo, Size n, T* a, Leading lda, void* info) {
  return {Cholesky{with_real_diagonal(as_lower(uplo, a, n, lda))}, info};
}

template <class T>
LapackCall posv(Uplo uplo, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, void* info) {
  return {Cholesky{with_real_diagonal(as_lower(uplo, a, n, lda)), general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall potrs(Uplo uplo, Size n, Size nrhs, const T* a, Leading lda, T* b, Leading ldb, void* info) {
  return {CholeskySolve{as_lower(uplo, a, n, lda), general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall potri(Uplo uplo, Size n, T* a, Leading lda, void* info) {
  return {CholeskyInverse{{with_real_diagonal(as_lower(uplo, a, n, lda))}}, info};
}

template <class T>
LapackCall trtri(Uplo uplo, Diag diag, Size n, T* a, Leading lda, void* info) {
  return {TriangularInverse{{with_diagonal(diag, as_lower(uplo, a, n, lda))}}, info};
}

template <class T>
LapackSolve trtrs(Uplo uplo, Trans trans, Diag diag, Size n, Size nrhs, const T* a, Leading lda, T* b,
                  Leading ldb, void* info) {
  const View square = applied(trans, with_diagonal(diag, triangle(uplo, general(a, n, n, lda))));
  return {{Triangular::Action::solve, one, square, general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall geqrf(Size m, Size n, T* a, Leading lda, T* tau, T* work, Lwork lwork, void* info) {
  return {Qr{general(a, m, n, lda), vector(tau, std::min(m.value, n.value), 1)}, info,
          scratchpad(work, lwork, n)};
}

template <class T>
LapackCall orgqr(Size m, Leading n, Leading k, T* a, Leading lda, const T* tau, T* work, Lwork lwork,
                 void* info) {
  n.require(n.value >= 0 && n.value <= m);
  k.require(k.value >= 0 && k.value <= n.value);
  return {FormQ{general(a, m, n.value, lda), vector(tau, k.value, 1)}, info,
          scratchpad(work, lwork, n.value)};
}

// C Q is the transpose of conj(Q)^H C^T.
template <class T>
LapackCall ormqr(Side side, Checked<Trans> trans, Size m, Size n, Leading k, const T* a, Leading lda,
                 const T* tau, T* c, Leading ldc, T* work, Lwork lwork, void* info) {
  const bool left = side == Side::left;
  trans.require(trans.value != (Complex<T> ? Trans::transpose : Trans::conjugate_transpose));
  k.require(k.value >= 0 && k.value <= (left ? m : n));
  ApplyQ task{unit(lower(general(a, left ? m : n, k.value, lda))), vector(tau, k.value, 1),
              general(c, m, n, ldc), trans.value != Trans::none};
  if (!left) task = {conjugated(task.a), conjugated(task.tau), transposed(task.b), !task.adjoint};
  return {task, info, scratchpad(work, lwork, left ? n : m)};
}

}  // namespace offblas::describe
