// Write tracking does not see a device that writes into pages which were pinned before it began. These are
// the signs that the process may have one.
#pragma once

#include <filesystem>

#include "host_cache/resident/memory_map.hpp"

namespace offblas {

inline constexpr const char* under_mpi = "the program uses MPI, whose writes cannot be tracked";

using Descriptors = std::vector<std::filesystem::path>;

Descriptors open_descriptors();

// Each gives the sign as a sentence, or null.
const char* unseen_writer(const MemoryMap& map, const Descriptors& descriptors);

// Ours is in the worker, so any that the process has is its own.
const char* gpu_driver_in_use(const MemoryMap& map);

}  // namespace offblas
