// Descriptions of the singular value and least-squares drivers. The complex ones have a real workspace too.
#pragma once

#include "netlib_api/lapack/operands.hpp"

namespace offblas::describe {

template <class T>
Svd decomposition(SvdJob for_u, SvdJob for_vt, Index m, Index n, T* a, Leading lda, RealOf<T>* s, T* u,
                  Leading ldu, T* vt, Leading ldvt) {
  const Index k = std::min(m, n);
  Svd task{general(a, m, n, lda), vector(s, k, 1), {}, {}};
  ldu.require(ldu.value >= 1);
  ldvt.require(ldvt.value >= 1);
  if (for_u == SvdJob::overwrite) task.u = cols_of(task.a, {0, k});
  if (for_vt == SvdJob::overwrite) task.vt = rows_of(task.a, {0, k});
  if (for_u < SvdJob::overwrite) task.u = general(u, m, for_u == SvdJob::all ? m : k, ldu);
  if (for_vt < SvdJob::overwrite) task.vt = general(vt, for_vt == SvdJob::all ? n : k, n, ldvt);
  return task;
}

template <class T>
LapackCall gesvd(SvdJob for_u, Checked<SvdJob> for_vt, Size m, Size n, T* a, Leading lda, RealOf<T>* s, T* u,
                 Leading ldu, T* vt, Leading ldvt, T* work, Lwork lwork, void* info) {
  for_vt.require(for_u != SvdJob::overwrite || for_vt.value != SvdJob::overwrite);
  const auto [k, longer] = std::minmax(m.value, n.value);
  return {decomposition(for_u, for_vt.value, m, n, a, lda, s, u, ldu, vt, ldvt), info,
          loose_scratchpad(work, lwork, Complex<T> ? 2 * k + longer : std::max(3 * k + longer, 5 * k))};
}

template <class T>
LapackCall complex_gesvd(SvdJob for_u, Checked<SvdJob> for_vt, Size m, Size n, T* a, Leading lda,
                         RealOf<T>* s, T* u, Leading ldu, T* vt, Leading ldvt, T* work, Lwork lwork,
                         RealOf<T>* /*rwork*/, void* info) {
  return gesvd(for_u, for_vt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info);
}

constexpr Index documented_gesdd_work(SvdJob job, Index k, Index longer, bool is_complex) {
  switch (job) {
    case SvdJob::all: return is_complex ? k * k + 2 * k + longer : 4 * k * k + 6 * k + longer;
    case SvdJob::some: return is_complex ? k * k + 3 * k : 4 * k * k + 7 * k;
    case SvdJob::overwrite:
      return is_complex ? 2 * k * k + 2 * k + longer : 3 * k + std::max(longer, 5 * k * k + 4 * k);
    default: return is_complex ? 2 * k + longer : 3 * k + std::max(longer, 7 * k);
  }
}

// The side that has A's shape overwrites it.
template <class T>
LapackCall gesdd(SvdJob job, Size m, Size n, T* a, Leading lda, RealOf<T>* s, T* u, Leading ldu, T* vt,
                 Leading ldvt, T* work, Lwork lwork, void* iwork, void* info) {
  const auto [k, longer] = std::minmax(m.value, n.value);
  const SvdJob other = job == SvdJob::overwrite ? SvdJob::some : job;
  return {decomposition(m >= n ? job : other, m >= n ? other : job, m, n, a, lda, s, u, ldu, vt, ldvt),
          info,
          loose_scratchpad(work, lwork, documented_gesdd_work(job, k, longer, Complex<T>)),
          {.work = {iwork, 8 * k}}};
}

template <class T>
LapackCall complex_gesdd(SvdJob job, Size m, Size n, T* a, Leading lda, RealOf<T>* s, T* u, Leading ldu,
                         T* vt, Leading ldvt, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* iwork,
                         void* info) {
  return gesdd(job, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
}

template <class T>
LeastSquares fit(Index m, Index n, Index nrhs, T* a, Leading lda, T* b, Leading ldb, RealOf<T>* s,
                 double cutoff) {
  const View x = general(b, std::max(m, n), nrhs, ldb);
  return {general(a, m, n, lda), rows_of(x, {0, m}), x, vector(s, std::min(m, n), 1), cutoff};
}

// It leaves the right singular vectors in A.
template <class T>
LapackCall gelss(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, RealOf<T>* s,
                 RealOf<T> rcond, void* rank, T* work, Lwork lwork, void* info) {
  const auto [k, longer] = std::minmax(m.value, n.value);
  LeastSquares task =
      fit(m, n, nrhs, a, lda, b, ldb, s, rcond >= 0 ? rcond : std::numeric_limits<RealOf<T>>::epsilon());
  task.vt = rows_of(task.a, {0, k});
  const Index least =
      Complex<T> ? 2 * k + std::max(longer, nrhs.value) : 3 * k + std::max({2 * k, longer, nrhs.value});
  return {task, info, loose_scratchpad(work, lwork, least), {.count = rank}};
}

template <class T>
LapackCall complex_gelss(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, RealOf<T>* s,
                         RealOf<T> rcond, void* rank, T* work, Lwork lwork, RealOf<T>* /*rwork*/,
                         void* info) {
  return gelss(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, info);
}

// Its workspace is stated in terms of the levels of LAPACK's own divide and conquer, down to 25 rows.
template <class T>
LapackCall gelsd(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, RealOf<T>* s,
                 RealOf<T> rcond, void* rank, T* work, Lwork lwork, void* iwork, void* info) {
  const Index k = std::min(m.value, n.value);
  const auto levels =
      static_cast<Index>(std::bit_width(static_cast<size_t>(k > 13 ? std::max(k / 26, Index{1}) : 0)));
  const Index reduced =
      repays_qr(m, n) ? n.value : std::max(m.value, n.value);  // The complex form needs this too.
  const double cutoff = rcond > 0.0 && rcond < 1.0 ? rcond : std::numeric_limits<RealOf<T>>::epsilon() / 2;
  return {fit(m, n, nrhs, a, lda, b, ldb, s, cutoff),
          info,
          loose_scratchpad(
              work, lwork,
              Complex<T> ? k * 2 + std::max(k * nrhs, reduced) : k * (62 + 8 * levels + nrhs) + 26 * 26),
          {.count = rank, .work = {iwork, k * (3 * (levels + 4) + 11)}}};
}

template <class T>
LapackCall complex_gelsd(Size m, Size n, Size nrhs, T* a, Leading lda, T* b, Leading ldb, RealOf<T>* s,
                         RealOf<T> rcond, void* rank, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* iwork,
                         void* info) {
  return gelsd(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, iwork, info);
}

}  // namespace offblas::describe
