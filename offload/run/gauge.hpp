// Timing a device that the database does not know, in a few hundredths of a second.
#pragma once

#include "core/device.hpp"
#include "core/emulation.hpp"

namespace offblas {

// The device must have nothing else to do. These throw as its driver does.

// Bytes a second from a ring to the device.
double gauge_link(Device& device);

// Flops a second of Program::gemm, or bytes a second of Program::gemv_fast, within `most_bytes` of its
// memory.
double gauge_kernel(Device& device, Program program, Types types, Index most_bytes);

// The same for emulated products. The native rate is left for the caller to fill in.
Emulation::Rates gauge_emulation(Device& device, Types types, Index most_bytes);

}  // namespace offblas
