// Stacks whose results can be checked by products, for vetting their kernels.
#pragma once

#include "offload/run/pipeline.hpp"

namespace offblas {

// Has `run` do stacks that reach every kernel of the program. Returns whether all of their results are right.
bool does_known_stacks(Program program, Element element, const std::function<void(const Stack&)>& run);

}  // namespace offblas
