// Building OpenCL programs, with the results kept on disk.
#pragma once

#include <filesystem>

#include "driver/opencl/survey.hpp"

namespace offblas {

// Throws BuildError if the source does not build. A cache that is missing, damaged or full only costs time,
// and an empty `cache` path means none.
cl::Program compile(const cl::Context& context, const DeviceInfo& info, const std::string& source,
                    const std::filesystem::path& cache);

}  // namespace offblas
