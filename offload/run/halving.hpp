// LU, Cholesky and QR, and their solves and inverses, of a matrix that does not fit the device.
#pragma once

#include "offload/run/parts.hpp"

namespace offblas {

// Whether the task has strands, and a few of its columns fit.
bool can_be_halved(const PartRunner& runner, const Task& task);

// Returns `info`. Throws HandedBack if it cannot be.
Index run_in_halves(PartRunner& runner, const Task& task);

}  // namespace offblas
