// Tasks whose results can be checked by products, for vetting the kernels of Hessenberg forms, general
// eigenproblems and pivoted factorisations.
#pragma once

#include "offload/run/pipeline.hpp"

namespace offblas {

// Has `run` do tasks that reach what no KnownTask does of the program, if there is any such part. Returns
// whether all of their results are right.
bool does_known_steps(Program program, Element element, const std::function<void(const Task&)>& run);

}  // namespace offblas
