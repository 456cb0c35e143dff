// A LAPACK call, once it is checked and described.
#pragma once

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

void dispatch(const Binding& binding, const LapackCall& call, Forward forward);
void dispatch(const Binding& binding, const LapackSolve& call, Forward forward);

}  // namespace offblas
