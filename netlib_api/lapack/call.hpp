// A LAPACK call, once it is checked and described.
#pragma once

#include "netlib_api/lapack/conversion.hpp"
#include "netlib_api/results.hpp"

namespace offblas {

// The caller's `work` and `lwork`. The device needs neither.
struct Scratchpad {
  void* memory = nullptr;
  Index elements = 0;
  bool is_below_documented = false;  // The library may still call it enough.
};

// The integers that a call gives besides `info`. Each is null if the routine has none, or leaves it alone.
struct Counts {
  void* count = nullptr;     // The task's: `m`, or `rank`.
  void* supports = nullptr;  // `isuppz`.
  void* failures = nullptr;  // `ifail`.
  Scratchpad work{};         // `iwork`.
};

struct LapackCall {
  Task task;
  void* info;
  Scratchpad work{};
  Counts counts{};
};

// trtrs is trsm after a look at the diagonal.
struct LapackSolve {
  Triangular op;
  void* info;
};

// It has no `info`, and its integers have 32 bits.
struct LinpackCall {
  Task task;
  void* rank;
};

constexpr double flops(const LinpackCall& call) { return flops(call.task); }
constexpr double flops(const LapackCall& call) { return flops(call.task); }
constexpr double flops(const LapackSolve& call) { return flops(call.op); }

// If not, it says so and sets `info`.
bool has_library(const Binding& binding, void* info);

inline bool is_large(const Binding& binding, const Task& task) {
  return flops(task) >= *binding.least_flops && flops(task) > 0;
}

// `query` makes the same call as a workspace query. The first returns whether the device has served the call.
bool dispatch(const Binding& binding, const LapackCall& call, Forward forward, Forward query);
void dispatch(const Binding& binding, const LapackSolve& call, Forward forward, Forward query);
void dispatch(const Binding& binding, const LinpackCall& call, Forward forward, Forward query);

// The call's integer arrays, `info` first.
IntegerArrays integer_arrays(const LapackCall& call);
inline IntegerArrays integer_arrays(const LinpackCall& /*call*/) { return {}; }
inline IntegerArrays integer_arrays(const LapackSolve& call) { return {{{call.info, 1, {false, true}}}}; }

}  // namespace offblas
