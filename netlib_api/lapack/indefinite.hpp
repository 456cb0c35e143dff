// Descriptions of the routines for indefinite systems. `mirrored` is symmetric or hermitian.
#pragma once

#include "netlib_api/lapack/linear.hpp"

namespace offblas::describe {

template <class T, auto mirrored>
LapackCall sytrf(Uplo uplo, Size n, T* a, Leading lda, void* ipiv, T* work, Lwork lwork, void* info) {
  const View whole = mirrored(triangle(uplo, general(a, n, n, lda)));
  return {Indefinite{whole, without_mirror(whole), pivots(ipiv, n)}, info, scratchpad(work, lwork, 1)};
}

template <class T, auto mirrored>
LapackCall sysv(Uplo uplo, Size n, Size nrhs, T* a, Leading lda, void* ipiv, T* b, Leading ldb, T* work,
                Lwork lwork, void* info) {
  const View whole = mirrored(triangle(uplo, general(a, n, n, lda)));
  const View x = general(b, n, nrhs, ldb);
  return {Indefinite{whole, without_mirror(whole), pivots(ipiv, n), x, x}, info, scratchpad(work, lwork, 1)};
}

template <class T, auto mirrored>
LapackCall sytrs(Uplo uplo, Size n, Size nrhs, const T* a, Leading lda, const void* ipiv, T* b, Leading ldb,
                 void* info) {
  const View x = general(b, n, nrhs, ldb);
  return {IndefiniteSolve{mirrored(triangle(uplo, general(a, n, n, lda))), pivots(ipiv, n), x, x}, info};
}

template <class T, auto mirrored>
LapackCall sytri(Uplo uplo, Size n, T* a, Leading lda, const void* ipiv, T* /*work*/, void* info) {
  const View whole = mirrored(triangle(uplo, general(a, n, n, lda)));
  return {IndefiniteInverse{whole, pivots(ipiv, n), without_mirror(whole)}, info};
}

template <class T, auto mirrored>
LapackCall sycon(Uplo uplo, Size n, const T* a, Leading lda, const void* ipiv, RealOf<T> anorm,
                 RealOf<T>* rcond, T* work, void* iwork, void* info) {
  const View whole = mirrored(triangle(uplo, general(a, n, n, lda)));
  return {Condition{whole, Condition::Factors::indefinite, vector(rcond, 1, 1), witness_in(work, n), anorm,
                    false, pivots(ipiv, n)},
          info,
          {},
          integer_work<T>(iwork, n)};
}

template <class T, auto mirrored>
LapackCall complex_sycon(Uplo uplo, Size n, const T* a, Leading lda, const void* ipiv, RealOf<T> anorm,
                         RealOf<T>* rcond, T* work, void* info) {
  return sycon<T, mirrored>(uplo, n, a, lda, ipiv, anorm, rcond, work, nullptr, info);
}

}  // namespace offblas::describe
