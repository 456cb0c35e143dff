// Solving for a lone right side, by a triangle that is larger than the device.
#pragma once

#include "offload/run/parts.hpp"

namespace offblas {

// The threads that would stage the triangle for the device can do the arithmetic in less time. Returns false,
// and does nothing, unless B is one column and the columns of both are contiguous.
bool substitute_on_the_host(PartRunner& runner, const View& triangle, const View& b);

}  // namespace offblas
