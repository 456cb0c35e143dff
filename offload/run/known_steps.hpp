// Tasks whose results can be checked by products, for vetting the kernels of general eigenproblems and of
// pivoted factorisations.
#pragma once

#include "offload/run/pipeline.hpp"

namespace offblas {

// Has `run` do tasks that reach every kernel of the program. Returns whether all of their results are right.
bool does_known_steps(Program program, Element element, const std::function<void(const Task&)>& run);

}  // namespace offblas
