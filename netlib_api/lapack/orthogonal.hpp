// Descriptions of the routines that work by reflectors: QR, what is solved by it, and the Hessenberg form.
#pragma once

#include "netlib_api/lapack/operands.hpp"

namespace offblas::describe {

// Whether it is the adjoint. A routine takes only the letter for its own kind of element.
template <class T>
bool is_adjoint(Checked<Trans> trans) {
  trans.require(trans.value != (Complex<T> ? Trans::transpose : Trans::conjugate_transpose));
  return trans.value != Trans::none;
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
  k.require(k.value >= 0 && k.value <= (left ? m : n));
  ApplyQ task{unit(lower(general(a, left ? m : n, k.value, lda))), vector(tau, k.value, 1),
              general(c, m, n, ldc), is_adjoint<T>(trans)};
  if (!left) task = {conjugated(task.a), conjugated(task.tau), transposed(task.b), !task.adjoint};
  return {task, info, scratchpad(work, lwork, left ? n : m)};
}

template <class T>
LapackCall geqrt(Size m, Size n, Leading nb, T* a, Leading lda, T* t, Leading ldt, T* /*work*/, void* info) {
  const Index k = std::min(m.value, n.value);
  nb.require(nb.value >= 1 && nb.value <= k);
  const View matrix = general(a, m, n, lda);
  const View triangles = general(t, nb.value, k, ldt);
  return {BlockedQr{matrix, matrix, triangles, triangles}, info};
}

template <class T>
LapackCall gels(Checked<Trans> trans, Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb,
                T* work, Lwork lwork, void* info) {
  const auto [k, longer] = std::minmax(m.value, n.value);
  const bool adjoint = is_adjoint<T>(trans);
  const View matrix = general(a, m, n, lda);
  const View x = general(b, longer, nrhs, ldb);
  return {QrSolve{matrix, matrix, rows_of(x, {0, adjoint ? n : m}), x, adjoint}, info,
          scratchpad(work, lwork, k + std::max(k, nrhs.value))};
}

inline Range active_range(Index n, Leading ilo, Leading ihi) {
  ilo.require(ilo.value >= 1 && ilo.value <= ihi.value);
  ihi.require(ihi.value <= n);
  return {ilo.value - 1, ihi.value};
}

template <class T>
LapackCall gehrd(Size n, Leading ilo, Leading ihi, T* a, Leading lda, T* tau, T* work, Lwork lwork,
                 void* info) {
  const View matrix = general(a, n, n, lda);
  return {Hessenberg{matrix, active_range(n, ilo, ihi), matrix, vector(tau, n - 1, 1)}, info,
          scratchpad(work, lwork, n)};
}

template <class T>
LapackCall orghr(Size n, Leading ilo, Leading ihi, T* a, Leading lda, const T* tau, T* work, Lwork lwork,
                 void* info) {
  const View matrix = general(a, n, n, lda);
  return {FormHessenbergQ{matrix, active_range(n, ilo, ihi), vector(tau, ihi.value - 1, 1), matrix}, info,
          scratchpad(work, lwork, ihi.value - ilo.value)};
}

inline LinpackCall dqrdc2(double* x, Leading ldx, Size n, Size p, double tol, void* k, double* qraux,
                          void* jpvt, double* /*work*/) {
  const View matrix = general(x, n, p, ldx);
  return {LinearModel{matrix, tol, pivots(jpvt, p), pivots(jpvt, p), matrix, vector(qraux, p, 1)}, k};
}

inline LinpackCall dqrls(double* x, Size n, Size p, const double* y, Lazy<Index> responses, double tol,
                         double* b, double* rsd, double* qty, void* k, void* jpvt, double* qraux,
                         double* /*work*/) {
  const Index ny = n > 0 ? std::max(*responses, Index{0}) : 0;
  const View matrix = unchecked_matrix(x, n, p, n);
  return {LinearModel{matrix, tol, pivots(jpvt, p), pivots(jpvt, p), matrix, vector(qraux, p, 1),
                      unchecked_matrix(y, n, ny, n), unchecked_matrix(b, p, ny, p),
                      unchecked_matrix(rsd, n, ny, n), unchecked_matrix(qty, n, ny, n)},
          k};
}

}  // namespace offblas::describe
