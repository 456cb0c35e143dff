// Least squares, the SVD and R's linear models, of a tall matrix that does not fit the device.
#pragma once

#include "offload/run/parts.hpp"

namespace offblas {

// For a whole task. Returns its count. Throws HandedBack if it is of another kind, or its R does not fit
// either.
Index run_by_rows(PartRunner& runner, const Task& task);

}  // namespace offblas
