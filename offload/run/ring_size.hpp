// The sizes of the rings, and of the chunks that pass through them.
#pragma once

#include <unistd.h>

#include "database/sheet.hpp"
#include "host_cache/host_limits.hpp"

namespace offblas {

// Smaller transfers would not repay their launch.
inline constexpr Index least_chunk_bytes = 512 << 10;

// The two rings of each rank together keep within half of what a container leaves.
inline Index most_ring_bytes(Index spare_host_bytes, int ranks) { return spare_host_bytes / 4 / ranks; }

// A ring has room for eight chunks.
inline Index chunk_bytes_within(Index host_bytes, const Link& link) {
  return std::min(Index{link.chunk_kib} << 10, std::max(host_bytes >> 15 << 12, least_chunk_bytes));
}

// It is whole pages, so that the next ring can be mapped from where it ends.
inline Index ring_bytes(Index chunk_bytes) {
  return std::clamp(round_up(8 * chunk_bytes, getpagesize()), Index{1} << 20, Index{64} << 20);
}

}  // namespace offblas
