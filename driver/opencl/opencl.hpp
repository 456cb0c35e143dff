// Khronos's C++ bindings, set for OpenCL 1.2 and for exceptions.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <string>

namespace offblas {

// An exception's message, with the error code if it came from OpenCL.
inline std::string explain(const std::exception& error) {
  const auto* opencl = dynamic_cast<const cl::Error*>(&error);
  return error.what() + (opencl != nullptr ? " gave error " + std::to_string(opencl->err()) : "");
}

}  // namespace offblas
