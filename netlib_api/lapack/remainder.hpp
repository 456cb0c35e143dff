// The host's share of a task: what a failed device leaves undone.
#pragma once

#include "netlib_api/lapack/call.hpp"
#include "offload/front/pivots.hpp"

namespace offblas {

// A list of the library's integers.
inline View integers(const Binding& binding, void* memory, Index count) {
  return column_major(memory, binding.wide ? Element::i64 : Element::i32, count, 1, 0);
}

// Does the strands that have not been committed, and returns LAPACK's `info`.
Index finish_on_cpu(const Binding& binding, const Task& task, const Scratchpad& work,
                    const Progress& progress);

}  // namespace offblas
