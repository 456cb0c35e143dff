// ggev and gges work by single rotations, which no device can take. The program's own LAPACK also has them in
// blocked forms, whose products come back to us.
#pragma once

#include "netlib_api/lapack/call.hpp"

namespace offblas {

struct PencilCall {
  struct Vectors {
    Job job;
    void* memory;
    Index leading;
  };

  // What gges has and ggev has not.
  struct Ordering {
    Sort sort;
    void* select;
    void* count;
    void* choices;
  };

  View a;
  View b;
  std::array<void*, 3> lists;  // A complex routine has only the first and the last.
  Vectors left;
  Vectors right;
  Scratchpad work;
  void* real_work;
  void* info;
  std::optional<Ordering> ordering{};
};

constexpr double flops(const PencilCall& call) {
  return 15 * flops_per_multiply_add(call.a) * rows_in(call.a) * rows_in(call.a) * rows_in(call.a);
}

void dispatch(const Binding& binding, const PencilCall& call, Forward forward, Forward query);
IntegerArrays integer_arrays(const PencilCall& call);

}  // namespace offblas
