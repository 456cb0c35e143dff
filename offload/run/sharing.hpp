// Sharing one operation among several devices.
#pragma once

#include <span>

#include "offload/front/record.hpp"
#include "offload/routing/model.hpp"

namespace offblas {

// Part i is for device i.
struct Sharing {
  std::array<Operation, most_devices> parts;
  size_t count;
  double seconds;  // By the model.
};

// Among as many of the first devices as gains most, by their speeds. That may be one.
Sharing share(const Operation& op, std::span<const DeviceRates> devices);

}  // namespace offblas
