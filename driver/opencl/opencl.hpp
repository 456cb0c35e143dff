// Khronos's C++ bindings, set for OpenCL 1.2 and for exceptions.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <algorithm>
#include <string>
#include <vector>

namespace offblas {

// An exception's message, with the error code if it came from OpenCL.
inline std::string explain(const std::exception& error) {
  const auto* opencl = dynamic_cast<const cl::Error*>(&error);
  return error.what() + (opencl != nullptr ? " gave error " + std::to_string(opencl->err()) : "");
}

using Events = std::vector<cl::Event>;

// Whether all of the commands have finished. Throws if one failed.
inline bool have_finished(const Events& events) {
  return std::ranges::all_of(events, [](const cl::Event& event) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "a queued command");
    return status == CL_COMPLETE;
  });
}

}  // namespace offblas
