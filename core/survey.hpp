// The machine's OpenCL devices, and choosing among them.
#pragma once

#include <optional>
#include <vector>

#include "core/opencl.hpp"
#include "core/operation.hpp"
#include "database/identity.hpp"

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

  bool supports(Types types) const { return has_fp64 || !is_double(types.output); }
};

// Every usable device of every platform, in the order that OFFBLAS_DEVICE counts them.
std::vector<DeviceInfo> survey_devices();

struct DeviceChoice {
  std::optional<size_t> index;
  std::string reason;
  int sharers = 1;         // The processes that choose this device, with this one.
  bool unmatched = false;  // No device is the wanted one, so the choice is the default.
};

// The processes of a job on one node take turns over equally good devices.
struct Turn {
  int number = 0;
  int processes = 1;
};

// `wanted` is the value of OFFBLAS_DEVICE. If it is empty, a device that is no GPU needs `any_type`.
DeviceChoice choose_device(const std::vector<DeviceInfo>& devices, std::string_view wanted, bool any_type,
                           Turn turn = {});

}  // namespace offblas
