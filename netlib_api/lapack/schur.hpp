// Descriptions of the general eigenproblem's routines. A real one has two lists for the eigenvalues, and a
// complex one has a real workspace.
#pragma once

#include "netlib_api/lapack/orthogonal.hpp"
#include "netlib_api/lapack/schur_call.hpp"

namespace offblas::describe {

template <class T>
Spectrum spectrum(Index n, T* values, T* imaginary_parts) {
  return {vector(values, n, 1), Complex<T> ? View{} : vector(imaginary_parts, n, 1)};
}

template <class T>
View square_if(bool is_wanted, T* a, Index n, Leading lda) {
  lda.require(lda.value >= 1);
  return is_wanted ? general(a, n, n, lda) : View{};
}

template <class T>
LapackCall hseqr(SchurJob job, Basis basis, Size n, Leading ilo, Leading ihi, T* h, Leading ldh, T* wr, T* wi,
                 T* z, Leading ldz, T* work, Lwork lwork, void* info) {
  HessenbergSchur task{general(h, n, n, ldh), active_range(n, ilo, ihi), spectrum(n, wr, wi)};
  if (job == SchurJob::form) task.form = task.a;
  task.z = square_if(basis != Basis::none, z, n, ldz);
  if (basis == Basis::given) task.z = task.old_z = block(task.z, task.active, task.active);
  return {task, info, scratchpad(work, lwork, n)};
}

template <class T>
LapackCall complex_hseqr(SchurJob job, Basis basis, Size n, Leading ilo, Leading ihi, T* h, Leading ldh, T* w,
                         T* z, Leading ldz, T* work, Lwork lwork, void* info) {
  return hseqr(job, basis, n, ilo, ihi, h, ldh, w, w, z, ldz, work, lwork, info);
}

template <class T>
GeneralEigen eigenproblem(Job for_left, Job for_right, Index n, T* a, Leading lda, T* wr, T* wi, T* vl,
                          Leading ldvl, T* vr, Leading ldvr) {
  return {general(a, n, n, lda), spectrum(n, wr, wi), square_if(for_left == Job::vectors, vl, n, ldvl),
          square_if(for_right == Job::vectors, vr, n, ldvr)};
}

template <class T>
LapackCall geev(Job for_left, Job for_right, Size n, T* a, Leading lda, T* wr, T* wi, T* vl, Leading ldvl,
                T* vr, Leading ldvr, T* work, Lwork lwork, void* info) {
  const GeneralEigen task = eigenproblem(for_left, for_right, n, a, lda, wr, wi, vl, ldvl, vr, ldvr);
  return {task, info, scratchpad(work, lwork, (Complex<T> ? 2 : task.has_vectors() ? 4 : 3) * n)};
}

template <class T>
LapackCall complex_geev(Job for_left, Job for_right, Size n, T* a, Leading lda, T* w, T* vl, Leading ldvl,
                        T* vr, Leading ldvr, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* info) {
  return geev(for_left, for_right, n, a, lda, w, w, vl, ldvl, vr, ldvr, work, lwork, info);
}

template <class T>
ExpertEigenCall geevx(Balancing balancing, Job for_left, Job for_right, Checked<Sense> sense, Size n, T* a,
                      Leading lda, T* wr, T* wi, T* vl, Leading ldvl, T* vr, Leading ldvr, void* ilo,
                      void* ihi, RealOf<T>* scale, RealOf<T>* abnrm, RealOf<T>* rconde, RealOf<T>* rcondv,
                      T* work, Lwork lwork, void* iwork, void* info) {
  GeneralEigen task = eigenproblem(for_left, for_right, n, a, lda, wr, wi, vl, ldvl, vr, ldvr);
  const bool of_vectors = sense.value == Sense::vectors || sense.value == Sense::both;
  sense.require(sense.value == Sense::none || sense.value == Sense::vectors ||
                (for_left == Job::vectors && for_right == Job::vectors));
  if (task.has_vectors() || sense.value != Sense::none) task.form = task.a;
  task.permutes = balancing == Balancing::permute || balancing == Balancing::both;
  task.scales = balancing == Balancing::scale || balancing == Balancing::both;
  task.balance = vector(scale, n, 1);
  task.summary = vector<RealOf<T>>(nullptr, static_cast<Index>(GeneralEigen::Summary::count), 1);
  const Index least =
      of_vectors ? n * (n + (Complex<T> ? 2 : 6)) : (!Complex<T> && task.has_vectors() ? 3 : 2) * n;
  return {
      {task, info, scratchpad(work, lwork, least)}, ilo, ihi, abnrm, {sense.value, rconde, rcondv}, iwork};
}

template <class T>
ExpertEigenCall complex_geevx(Balancing balancing, Job for_left, Job for_right, Checked<Sense> sense, Size n,
                              T* a, Leading lda, T* w, T* vl, Leading ldvl, T* vr, Leading ldvr, void* ilo,
                              void* ihi, RealOf<T>* scale, RealOf<T>* abnrm, RealOf<T>* rconde,
                              RealOf<T>* rcondv, T* work, Lwork lwork, RealOf<T>* rwork, void* info) {
  return geevx(balancing, for_left, for_right, sense, n, a, lda, w, w, vl, ldvl, vr, ldvr, ilo, ihi, scale,
               abnrm, rconde, rcondv, work, lwork, rwork, info);
}

template <class T>
SchurCall gees(Job job, Sort sort, void* select, Size n, T* a, Leading lda, void* sdim, T* wr, T* wi, T* vs,
               Leading ldvs, T* work, Lwork lwork, void* bwork, void* info) {
  const View matrix = general(a, n, n, lda);
  const GeneralEigen task{.a = matrix,
                          .spectrum = spectrum(n, wr, wi),
                          .form = matrix,
                          .z = square_if(job == Job::vectors, vs, n, ldvs),
                          .scales = false};
  return {{task, info, scratchpad(work, lwork, (Complex<T> ? 2 : 3) * n), {.count = sdim}},
          sort == Sort::selected ? select : nullptr,
          bwork};
}

template <class T>
SchurCall complex_gees(Job job, Sort sort, void* select, Size n, T* a, Leading lda, void* sdim, T* w, T* vs,
                       Leading ldvs, T* work, Lwork lwork, RealOf<T>* /*rwork*/, void* bwork, void* info) {
  return gees(job, sort, select, n, a, lda, sdim, w, w, vs, ldvs, work, lwork, bwork, info);
}

inline SchurCall with_conditions(SchurCall schur, Sort sort, Checked<Sense> sense, void* rconde,
                                 void* rcondv) {
  sense.require(sense.value == Sense::none || sort == Sort::selected);
  schur.conditions = {sense.value, rconde, rcondv};
  return schur;
}

template <class T>
SchurCall geesx(Job job, Sort sort, void* select, Checked<Sense> sense, Size n, T* a, Leading lda, void* sdim,
                T* wr, T* wi, T* vs, Leading ldvs, T* rconde, T* rcondv, T* work, Lwork lwork, void* iwork,
                Lwork liwork, void* bwork, void* info) {
  SchurCall schur = gees(job, sort, select, n, a, lda, sdim, wr, wi, vs, ldvs, work, lwork, bwork, info);
  schur.call.counts.work = scratchpad(iwork, liwork, 1);
  return with_conditions(schur, sort, sense, rconde, rcondv);
}

template <class T>
SchurCall complex_geesx(Job job, Sort sort, void* select, Checked<Sense> sense, Size n, T* a, Leading lda,
                        void* sdim, T* w, T* vs, Leading ldvs, RealOf<T>* rconde, RealOf<T>* rcondv, T* work,
                        Lwork lwork, RealOf<T>* /*rwork*/, void* bwork, void* info) {
  return with_conditions(gees(job, sort, select, n, a, lda, sdim, w, w, vs, ldvs, work, lwork, bwork, info),
                         sort, sense, rconde, rcondv);
}

template <class T>
LapackCall trsyl(Checked<Trans> for_a, Checked<Trans> for_b, Checked<Index> sign, Size m, Size n, const T* a,
                 Leading lda, const T* b, Leading ldb, T* c, Leading ldc, RealOf<T>* scale, void* info) {
  for (const auto& trans : {for_a, for_b}) trans.require(!Complex<T> || trans.value != Trans::transpose);
  sign.require(sign.value == 1 || sign.value == -1);
  const View x = general(c, m, n, ldc);
  return {Sylvester{applied(for_a.value, general(a, m, m, lda)), applied(for_b.value, general(b, n, n, ldb)),
                    sign.value, x, x, vector(scale, 1, 1)},
          info};
}

}  // namespace offblas::describe
