// Descriptions of the LAPACK routines. A workspace query counts as a fault, which forwards it untouched.
#pragma once

#include "netlib_api/lapack_call.hpp"
#include "netlib_api/operands.hpp"

namespace offblas::describe {

template <class T>
View general(const T* a, Index m, Index n, Leading lda) {
  return matrix(Layout::column_major, a, m, n, lda);
}

template <class T>
View as_lower(Uplo uplo, const T* a, Index n, Leading lda) {
  const View stored = triangle(uplo, general(a, n, n, lda));
  return uplo == Uplo::upper ? transposed(stored) : stored;
}

// Their width is set once the library is known.
inline View pivots(const void* list, Index count) {
  return vector(static_cast<const float*>(list), count, 1);
}

inline Scratchpad scratchpad(void* work, Checked<WorkSize> lwork, Index least) {
  lwork.require(lwork.value.value >= std::max(least, Index{1}));
  return {work, lwork.value.value};
}

template <class T>
LapackCall getrf(Size m, Size n, T* a, Leading lda, void* ipiv, void* info) {
  return {{Task::Kind::lu, general(a, m, n, lda), pivots(ipiv, std::min(m.value, n.value))}, info};
}

template <class T>
LapackCall gesv(Size n, Size nrhs, T* a, Leading lda, void* ipiv, T* b, Leading ldb, void* info) {
  return {{Task::Kind::lu, general(a, n, n, lda), pivots(ipiv, n), general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall getrs(Trans trans, Size n, Size nrhs, const T* a, Leading lda, const void* ipiv, T* b, Leading ldb,
                 void* info) {
  return {{Task::Kind::lu_solve, applied(trans, general(a, n, n, lda)), pivots(ipiv, n),
           general(b, n, nrhs, ldb)},
          info};
}

template <class T>
LapackCall getri(Size n, T* a, Leading lda, const void* ipiv, T* work, Checked<WorkSize> lwork, void* info) {
  return {{Task::Kind::lu_inverse, general(a, n, n, lda), pivots(ipiv, n)}, info, scratchpad(work, lwork, n)};
}

template <class T>
LapackCall potrf(Uplo uplo, Size n, T* a, Leading lda, void* info) {
  return {{Task::Kind::cholesky, with_real_diagonal(as_lower(uplo, a, n, lda))}, info};
}

template <class T>
LapackCall posv(Uplo uplo, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, void* info) {
  return {{Task::Kind::cholesky, with_real_diagonal(as_lower(uplo, a, n, lda)), {}, general(b, n, nrhs, ldb)},
          info};
}

template <class T>
LapackCall potrs(Uplo uplo, Size n, Size nrhs, const T* a, Leading lda, T* b, Leading ldb, void* info) {
  return {{Task::Kind::cholesky_solve, as_lower(uplo, a, n, lda), {}, general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall potri(Uplo uplo, Size n, T* a, Leading lda, void* info) {
  return {{Task::Kind::cholesky_inverse, with_real_diagonal(as_lower(uplo, a, n, lda))}, info};
}

template <class T>
LapackCall trtri(Uplo uplo, Diag diag, Size n, T* a, Leading lda, void* info) {
  return {{Task::Kind::triangular_inverse, with_diagonal(diag, as_lower(uplo, a, n, lda))}, info};
}

template <class T>
LapackSolve trtrs(Uplo uplo, Trans trans, Diag diag, Size n, Size nrhs, const T* a, Leading lda, T* b,
                  Leading ldb, void* info) {
  const View square = applied(trans, with_diagonal(diag, triangle(uplo, general(a, n, n, lda))));
  return {{Triangular::Action::solve, one, square, general(b, n, nrhs, ldb)}, info};
}

template <class T>
LapackCall geqrf(Size m, Size n, T* a, Leading lda, T* tau, T* work, Checked<WorkSize> lwork, void* info) {
  return {{Task::Kind::qr, general(a, m, n, lda), vector(tau, std::min(m.value, n.value), 1)},
          info,
          scratchpad(work, lwork, n)};
}

template <class T>
LapackCall orgqr(Size m, Leading n, Leading k, T* a, Leading lda, const T* tau, T* work,
                 Checked<WorkSize> lwork, void* info) {
  n.require(n.value >= 0 && n.value <= m);
  k.require(k.value >= 0 && k.value <= n.value);
  return {{Task::Kind::form_q, general(a, m, n.value, lda), vector(tau, k.value, 1)},
          info,
          scratchpad(work, lwork, n.value)};
}

// C Q is the transpose of conj(Q)^H C^T.
template <class T>
LapackCall ormqr(Side side, Checked<Trans> trans, Size m, Size n, Leading k, const T* a, Leading lda,
                 const T* tau, T* c, Leading ldc, T* work, Checked<WorkSize> lwork, void* info) {
  const bool left = side == Side::left;
  trans.require(trans.value != (Complex<T> ? Trans::transpose : Trans::conjugate_transpose));
  k.require(k.value >= 0 && k.value <= (left ? m : n));
  Task task{Task::Kind::apply_q, unit(lower(general(a, left ? m : n, k.value, lda))), vector(tau, k.value, 1),
            general(c, m, n, ldc), trans.value != Trans::none};
  if (!left) task = {task.kind, conjugated(task.a), conjugated(task.list), transposed(task.b), !task.adjoint};
  return {task, info, scratchpad(work, lwork, left ? n : m)};
}

}  // namespace offblas::describe
