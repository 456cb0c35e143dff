// Descriptions of the symmetric and Hermitian eigenvalue drivers. The complex ones have more workspaces.
#pragma once

#include "netlib_api/lapack/operands.hpp"

namespace offblas::describe {

// The vectors take A's place.
template <class T>
Eigen whole_spectrum(Job job, Uplo uplo, Index n, T* a, Leading lda, RealOf<T>* w) {
  const View square = general(a, n, n, lda);
  return {hermitian(triangle(uplo, square)), vector(w, n, 1), job == Job::vectors ? square : View{}};
}

template <class T>
Eigen chosen_spectrum(Job job, Checked<Selection> range, Uplo uplo, Index n, T* a, Leading lda,
                      Lazy<RealOf<T>> vl, Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu, RealOf<T>* w,
                      T* z, Leading ldz) {
  Eigen task = whole_spectrum(Job::values, uplo, n, a, lda, w);
  if (range.value == Selection::by_value && n > 0) {
    task.low = *vl;
    task.high = *vu;
    range.require(task.low < task.high);
  } else if (range.value == Selection::by_number) {
    range.require(*il >= 1 && *il <= *iu && *iu <= n);
    task.numbers = {*il - 1, *iu};
  }
  task.values = vector(w, task.numbers.size(), 1);
  ldz.require(ldz.value >= 1);
  if (job == Job::vectors) task.vectors = general(z, n, task.numbers.size(), ldz);
  return task;
}

template <class T>
Eigen generalised(Eigen task, Checked<Index> type, Uplo uplo, T* b, Leading ldb) {
  type.require(type.value >= 1 && type.value <= 3);
  task.form = static_cast<Eigen::Form>(type.value);
  task.b = task.factor = with_real_diagonal(as_lower(uplo, b, task.a.rows(), ldb));
  return task;
}

// By QR iteration.

template <class T>
LapackCall syev(Job job, Uplo uplo, Size n, T* a, Leading lda, RealOf<T>* w, T* work, Lwork lwork,
                void* info) {
  return {whole_spectrum(job, uplo, n, a, lda, w), info,
          scratchpad(work, lwork, (Complex<T> ? 2 : 3) * n - 1)};
}

template <class T>
LapackCall heev(Job job, Uplo uplo, Size n, T* a, Leading lda, RealOf<T>* w, T* work, Lwork lwork,
                RealOf<T>* /*rwork*/, void* info) {
  return syev(job, uplo, n, a, lda, w, work, lwork, info);
}

template <class T>
LapackCall with_b(LapackCall call, Checked<Index> type, Uplo uplo, T* b, Leading ldb) {
  call.task = generalised(*std::get_if<Eigen>(&call.task), type, uplo, b, ldb);
  return call;
}

template <class T>
LapackCall sygv(Checked<Index> type, Job job, Uplo uplo, Size n, T* a, Leading lda, T* b, Leading ldb,
                RealOf<T>* w, T* work, Lwork lwork, void* info) {
  return with_b(syev(job, uplo, n, a, lda, w, work, lwork, info), type, uplo, b, ldb);
}

template <class T>
LapackCall hegv(Checked<Index> type, Job job, Uplo uplo, Size n, T* a, Leading lda, T* b, Leading ldb,
                RealOf<T>* w, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* info) {
  return sygv(type, job, uplo, n, a, lda, b, ldb, w, work, lwork, info);
}

// By divide and conquer.

template <class T>
LapackCall syevd(Job job, Uplo uplo, Size n, T* a, Leading lda, RealOf<T>* w, T* work, Lwork lwork,
                 void* iwork, Lwork liwork, void* info) {
  const bool has_vectors = job == Job::vectors && n > 1;
  const Index with_vectors = Complex<T> ? (n + 2) * n : (2 * n + 6) * n + 1;
  const Index without = n > 1 ? (Complex<T> ? 1 : 2) * n + 1 : 1;
  return {whole_spectrum(job, uplo, n, a, lda, w),
          info,
          scratchpad(work, lwork, has_vectors ? with_vectors : without),
          {.work = scratchpad(iwork, liwork, has_vectors ? 5 * n + 3 : 1)}};
}

template <class T>
LapackCall heevd(Job job, Uplo uplo, Size n, T* a, Leading lda, RealOf<T>* w, T* work, Lwork lwork,
                 RealOf<T>* rwork, Lwork lrwork, void* iwork, Lwork liwork, void* info) {
  scratchpad(rwork, lrwork, job == Job::vectors && n > 1 ? (2 * n + 5) * n + 1 : n);
  return syevd(job, uplo, n, a, lda, w, work, lwork, iwork, liwork, info);
}

template <class T>
LapackCall sygvd(Checked<Index> type, Job job, Uplo uplo, Size n, T* a, Leading lda, T* b, Leading ldb,
                 RealOf<T>* w, T* work, Lwork lwork, void* iwork, Lwork liwork, void* info) {
  return with_b(syevd(job, uplo, n, a, lda, w, work, lwork, iwork, liwork, info), type, uplo, b, ldb);
}

template <class T>
LapackCall hegvd(Checked<Index> type, Job job, Uplo uplo, Size n, T* a, Leading lda, T* b, Leading ldb,
                 RealOf<T>* w, T* work, Lwork lwork, RealOf<T>* rwork, Lwork lrwork, void* iwork,
                 Lwork liwork, void* info) {
  return with_b(heevd(job, uplo, n, a, lda, w, work, lwork, rwork, lrwork, iwork, liwork, info), type, uplo,
                b, ldb);
}

// By bisection and inverse iteration. Our values need no tolerance.

template <class T>
LapackCall syevx(Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda, Lazy<RealOf<T>> vl,
                 Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu, const RealOf<T>* /*abstol*/, void* m,
                 RealOf<T>* w, T* z, Leading ldz, T* work, Lwork lwork, void* iwork, void* ifail,
                 void* info) {
  return {chosen_spectrum(job, range, uplo, n, a, lda, vl, vu, il, iu, w, z, ldz),
          info,
          scratchpad(work, lwork, n > 1 ? (Complex<T> ? 2 : 8) * n : 1),
          {.count = m, .failures = job == Job::vectors ? ifail : nullptr, .work = {iwork, 5 * n}}};
}

template <class T>
LapackCall heevx(Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda, Lazy<RealOf<T>> vl,
                 Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu, const RealOf<T>* abstol, void* m,
                 RealOf<T>* w, T* z, Leading ldz, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* iwork,
                 void* ifail, void* info) {
  return syevx(job, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, work, lwork, iwork, ifail,
               info);
}

template <class T>
LapackCall sygvx(Checked<Index> type, Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda,
                 T* b, Leading ldb, Lazy<RealOf<T>> vl, Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu,
                 const RealOf<T>* abstol, void* m, RealOf<T>* w, T* z, Leading ldz, T* work, Lwork lwork,
                 void* iwork, void* ifail, void* info) {
  scratchpad(work, lwork, (Complex<T> ? 2 : 8) * n);
  return with_b(syevx(job, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, work, lwork, iwork,
                      ifail, info),
                type, uplo, b, ldb);
}

template <class T>
LapackCall hegvx(Checked<Index> type, Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda,
                 T* b, Leading ldb, Lazy<RealOf<T>> vl, Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu,
                 const RealOf<T>* abstol, void* m, RealOf<T>* w, T* z, Leading ldz, T* work, Lwork lwork,
                 RealOf<T>* /*rwork*/, void* iwork, void* ifail, void* info) {
  return sygvx(type, job, range, uplo, n, a, lda, b, ldb, vl, vu, il, iu, abstol, m, w, z, ldz, work, lwork,
               iwork, ifail, info);
}

// By relatively robust representations.

template <class T>
LapackCall syevr(Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda, Lazy<RealOf<T>> vl,
                 Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu, const RealOf<T>* /*abstol*/, void* m,
                 RealOf<T>* w, T* z, Leading ldz, void* isuppz, T* work, Lwork lwork, void* iwork,
                 Lwork liwork, void* info) {
  const Eigen task = chosen_spectrum(job, range, uplo, n, a, lda, vl, vu, il, iu, w, z, ldz);
  const bool has_supports = task.vectors.cols() == n && range.value != Selection::by_value;
  return {
      task,
      info,
      scratchpad(work, lwork, (Complex<T> ? 2 : 26) * n),
      {.count = m, .supports = has_supports ? isuppz : nullptr, .work = scratchpad(iwork, liwork, 10 * n)}};
}

template <class T>
LapackCall heevr(Job job, Checked<Selection> range, Uplo uplo, Size n, T* a, Leading lda, Lazy<RealOf<T>> vl,
                 Lazy<RealOf<T>> vu, Lazy<Index> il, Lazy<Index> iu, const RealOf<T>* abstol, void* m,
                 RealOf<T>* w, T* z, Leading ldz, void* isuppz, T* work, Lwork lwork, RealOf<T>* rwork,
                 Lwork lrwork, void* iwork, Lwork liwork, void* info) {
  scratchpad(rwork, lrwork, 24 * n);
  return syevr(job, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz, work, lwork, iwork,
               liwork, info);
}

}  // namespace offblas::describe
