// Descriptions of the drivers for A x = lambda B x, where neither matrix need be symmetric.
#pragma once

#include "netlib_api/lapack/pencil_call.hpp"
#include "netlib_api/lapack/schur.hpp"

namespace offblas::describe {

template <class T>
PencilCall ggev(Job for_left, Job for_right, Size n, T* a, Leading lda, T* b, Leading ldb, T* alphar,
                T* alphai, T* beta, T* vl, Leading ldvl, T* vr, Leading ldvr, T* work, Lwork lwork,
                void* info) {
  square_if(for_left == Job::vectors, vl, n, ldvl);
  square_if(for_right == Job::vectors, vr, n, ldvr);
  return {general(a, n, n, lda),
          general(b, n, n, ldb),
          {alphar, alphai, beta},
          {for_left, vl, ldvl.value},
          {for_right, vr, ldvr.value},
          scratchpad(work, lwork, (Complex<T> ? 2 : 8) * n),
          nullptr,
          info};
}

template <class T>
PencilCall complex_ggev(Job for_left, Job for_right, Size n, T* a, Leading lda, T* b, Leading ldb, T* alpha,
                        T* beta, T* vl, Leading ldvl, T* vr, Leading ldvr, T* work, Lwork lwork,
                        RealOf<T>* rwork, void* info) {
  PencilCall call =
      ggev(for_left, for_right, n, a, lda, b, ldb, alpha, alpha, beta, vl, ldvl, vr, ldvr, work, lwork, info);
  call.real_work = rwork;
  return call;
}

template <class T>
PencilCall gges(Job for_left, Job for_right, Sort sort, void* select, Size n, T* a, Leading lda, T* b,
                Leading ldb, void* sdim, T* alphar, T* alphai, T* beta, T* vsl, Leading ldvsl, T* vsr,
                Leading ldvsr, T* work, Lwork lwork, void* bwork, void* info) {
  PencilCall call = ggev(for_left, for_right, n, a, lda, b, ldb, alphar, alphai, beta, vsl, ldvsl, vsr, ldvsr,
                         work, lwork, info);
  lwork.require(Complex<T> || lwork.value.value >= 6 * n + 16);
  call.ordering = {sort, select, sdim, bwork};
  return call;
}

template <class T>
PencilCall complex_gges(Job for_left, Job for_right, Sort sort, void* select, Size n, T* a, Leading lda, T* b,
                        Leading ldb, void* sdim, T* alpha, T* beta, T* vsl, Leading ldvsl, T* vsr,
                        Leading ldvsr, T* work, Lwork lwork, RealOf<T>* rwork, void* bwork, void* info) {
  PencilCall call = gges(for_left, for_right, sort, select, n, a, lda, b, ldb, sdim, alpha, alpha, beta, vsl,
                         ldvsl, vsr, ldvsr, work, lwork, bwork, info);
  call.real_work = rwork;
  return call;
}

}  // namespace offblas::describe
