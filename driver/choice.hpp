// Choosing the devices that a process uses.
#pragma once

#include <optional>
#include <vector>

#include "driver/device_info.hpp"

namespace offblas {

struct DeviceChoice {
  std::optional<size_t> index;
  std::string reason;
  int sharers = 1;  // The processes that choose this device, with this one, if all see the same devices.
  bool unmatched = false;        // No device is the wanted one, so the choice is the default.
  std::vector<size_t> reserves;  // To try in turn if it cannot start.
  std::vector<size_t>
      listed;  // Those that the process uses together, with `index` first. Empty if it is alone.
};

// The processes of a job on one node take turns over equally good devices.
struct Turn {
  int number = 0;
  int processes = 1;
};

// `wanted` is the value of OFFBLAS_DEVICE. If it is empty or `all`, a device that is no GPU needs `any_type`.
// The processes of a job take one device each, even of a list.
DeviceChoice choose_device(const std::vector<DeviceInfo>& devices, std::string_view wanted, bool any_type,
                           Turn turn = {});

}  // namespace offblas
