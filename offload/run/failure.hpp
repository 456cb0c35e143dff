// What is left when the device fails. Making one must not allocate: the host may be what has run out of
// memory.
#pragma once

#include <cstdio>
#include <list>

#include "core/operation.hpp"
#include "driver/opencl/opencl.hpp"

namespace offblas {

struct Failure {
  explicit Failure(const std::exception& error) {
    const auto* opencl = dynamic_cast<const cl::Error*>(&error);
    const cl_int code = opencl != nullptr ? opencl->err() : 0;
    std::snprintf(cause.data(), cause.size(), code != 0 ? "%s gave error %d" : "%s", error.what(), code);
    // NVIDIA's driver allocates at first use, and then says either of the first two.
    lacked_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                    code == CL_OUT_OF_HOST_MEMORY;
  }

  std::array<char, 512> cause{};
  bool lacked_memory;
  bool changed_host = false;
  std::list<Operation> unfinished;  // If it did: independent parts, whose outputs are as they were.
};

}  // namespace offblas
