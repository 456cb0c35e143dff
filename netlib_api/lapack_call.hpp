// A LAPACK call, once it is checked and described.
#pragma once

#include "netlib_api/conversion.hpp"
#include "netlib_api/results.hpp"

namespace offblas {

// The caller's `work` and `lwork`. The device needs neither.
struct Scratchpad {
  void* memory = nullptr;
  Index elements = 0;
};

struct LapackCall {
  Task task;
  void* info;
  Scratchpad work{};
};

// trtrs is trsm after a look at the diagonal.
struct LapackSolve {
  Triangular op;
  void* info;
};

constexpr double flops(const LapackCall& call) { return flops(call.task); }
constexpr double flops(const LapackSolve& call) { return flops(call.op); }

// `query` makes the same call as a workspace query.
void dispatch(const Binding& binding, const LapackCall& call, Forward forward, Forward query);
void dispatch(const Binding& binding, const LapackSolve& call, Forward forward, Forward query);

// The call's integer arrays, `info` first.
IntegerArrays integer_arrays(const LapackCall& call);
inline IntegerArrays integer_arrays(const LapackSolve& call) { return {{{call.info, 1, {false, true}}}}; }

}  // namespace offblas
