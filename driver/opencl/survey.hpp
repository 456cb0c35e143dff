// The machine's OpenCL devices.
#pragma once

#include <vector>

#include "core/operation.hpp"
#include "database/identity.hpp"
#include "driver/opencl/opencl.hpp"

namespace offblas {

struct DeviceInfo {
  cl::Device handle;
  std::string reported_name;
  std::string platform;
  std::string driver;
  Identity identity;
  Limits limits;
  Index compute_units = 0;
  Index megahertz = 0;
  Index memory_bytes = 0;
  Index largest_buffer = 0;
  bool shares_host_memory = false;
  bool has_fp64 = false;
  // Whether queues may work on disjoint parts of one buffer at once. OpenCL leaves that undefined.
  bool shares_buffers_between_queues = false;
  // Whether a kernel that fails makes all later commands fail. OpenCL leaves that to the driver.
  bool failures_are_sticky = false;

  bool supports(Types types) const { return has_fp64 || !is_double(types.output); }
};

// Every usable device of every platform, in the order that OFFBLAS_DEVICE counts them.
std::vector<DeviceInfo> survey_devices();

}  // namespace offblas
