// Descriptions of the routines for linear equations.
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

// The complex forms have real workspace in the place of these integers.
template <class T>
Counts integer_work(void* iwork, Index n) {
  return {.work = {Complex<T> ? nullptr : iwork, n}};
}

// LAPACK does not document that it leaves this in the workspace, but its own latdf reads it from there.
template <class T>
View witness_in(T* work, Index n) {
  return vector(work + n, n, 1);
}

template <class T>
LapackCall gecon(Norm norm, Size n, const T* a, Leading lda, RealOf<T> anorm, RealOf<T>* rcond, T* work,
                 void* iwork, void* info) {
  return {Condition{general(a, n, n, lda), Condition::Factors::lu, vector(rcond, 1, 1), witness_in(work, n),
                    anorm, norm == Norm::infinity},
          info,
          {},
          integer_work<T>(iwork, n)};
}

template <class T>
LapackCall pocon(Uplo uplo, Size n, const T* a, Leading lda, RealOf<T> anorm, RealOf<T>* rcond, T* work,
                 void* iwork, void* info) {
  return {Condition{as_lower(uplo, a, n, lda), Condition::Factors::cholesky, vector(rcond, 1, 1),
                    witness_in(work, n), anorm},
          info,
          {},
          integer_work<T>(iwork, n)};
}

template <class T>
LapackCall trcon(Norm norm, Uplo uplo, Diag diag, Size n, const T* a, Leading lda, RealOf<T>* rcond, T* work,
                 void* iwork, void* info) {
  const View square = with_diagonal(diag, triangle(uplo, general(a, n, n, lda)));
  return {Condition{square, Condition::Factors::triangle, vector(rcond, 1, 1), witness_in(work, n), 1,
                    norm == Norm::infinity},
          info,
          {},
          integer_work<T>(iwork, n)};
}

}  // namespace offblas::describe
