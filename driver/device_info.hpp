// What a driver says of a device.
#pragma once

#include <algorithm>

#include "database/identity.hpp"
#include "driver/handles.hpp"

namespace offblas {

struct DeviceInfo {
  std::string reported_name;
  std::string platform;
  std::string driver;
  std::string card;  // Its UUID or PCI address, which is the same in every process. Empty if there is none.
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
  // Whether several threads may compile at once. OpenCL says so, and some drivers crash.
  bool builds_in_parallel = false;

  // Of all compute units together.
  double cycles_per_second() const {
    return static_cast<double>(compute_units * std::max(megahertz, Index{500})) * 1e6;
  }

  std::string name_with_driver() const { return reported_name + ", " + platform + " " + driver; }
};

}  // namespace offblas
