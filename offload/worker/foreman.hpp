// A worker that opens no device, and has children compile what a program wishes for.
#pragma once

#include <functional>

#include "driver/opencl/opencl_driver.hpp"
#include "driver/remote/protocol.hpp"

namespace offblas {

// Returns once the program has ended and all is compiled, or at most a minute later, or if a child cannot
// start or would not fit the memory. `open_device` runs in each child, and may give null.
void grant_wishes(Board& board, int local_ranks,
                  const std::function<std::unique_ptr<OpenclDriver>()>& open_device);

}  // namespace offblas
