// The numbers by which a program knows what lies on a device.
#pragma once

#include <cstdint>

namespace offblas {

using Index = std::int64_t;

enum class BufferId : std::uint32_t { none };
enum class KernelId : std::uint32_t {};

// Each runs its commands in order. Kernels take the first three.
enum class QueueId : std::uint8_t { first, second, third, up, down };
inline constexpr std::size_t queue_count = 5;

enum class Direction : std::uint8_t { up, down };

}  // namespace offblas
