// The second half of building a program that uses kernels/grown_memory.cl.
#pragma once

#include "driver/opencl/opencl.hpp"

namespace offblas {

bool wants_grown_memory(const cl::Program& program);

// Throws BuildError unless the driver takes the larger arrays, and a kernel shows that they hold their
// contents.
cl::Program with_grown_memory(const cl::Program& program, const std::string& options);

}  // namespace offblas
