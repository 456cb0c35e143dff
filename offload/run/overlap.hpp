// Finding calls whose output shares memory with another operand.
#pragma once

#include "core/lapack/task.hpp"

namespace offblas {

// BLAS forbids these, but programs rely on what their library's order of work makes of them. Disjoint
// blocks, rows and columns of one array do not count, nor does a map of a vector onto itself.
bool operands_overlap(const Operation& op);
bool operands_overlap(const Task& task);

}  // namespace offblas
