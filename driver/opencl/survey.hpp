// The machine's OpenCL devices.
#pragma once

#include <vector>

#include "driver/device_info.hpp"
#include "driver/opencl/opencl.hpp"

namespace offblas {

// Every usable device of every platform, in the order that OFFBLAS_DEVICE counts them.
struct Survey {
  Survey();

  std::vector<DeviceInfo> devices;
  std::vector<cl::Device> handles;
};

// Whether it is one of NVIDIA's that lets only one process at a time have a context.
bool is_in_exclusive_mode(const DeviceInfo& device);

}  // namespace offblas
