// Calls of the general eigenproblem's drivers, whose rarer options the program's own LAPACK finishes from our
// Schur form.
#pragma once

#include "netlib_api/lapack/call.hpp"

namespace offblas {

// Condition numbers of eigenvalues and of vectors, or of those of a cluster.
struct Conditions {
  Sense sense = Sense::none;
  void* of_values = nullptr;
  void* of_vectors = nullptr;
};

// geevx. Its task's summary has no memory yet.
struct ExpertEigenCall {
  LapackCall call;
  void* first_active;
  void* last_active;
  void* norm;
  Conditions conditions;
  void* more_work;  // Integers for a real matrix, and reals for a complex one.
};

// gees and geesx, which bring the eigenvalues that `select` accepts to the front, unless that is null.
struct SchurCall {
  LapackCall call;
  void* select;
  void* choices;  // `bwork`.
  Conditions conditions{};
};

constexpr double flops(const ExpertEigenCall& call) { return flops(call.call); }
constexpr double flops(const SchurCall& call) { return flops(call.call); }

void dispatch(const Binding& binding, const ExpertEigenCall& expert, Forward forward, Forward query);
void dispatch(const Binding& binding, const SchurCall& schur, Forward forward, Forward query);

IntegerArrays integer_arrays(const ExpertEigenCall& expert);
IntegerArrays integer_arrays(const SchurCall& schur);

}  // namespace offblas
