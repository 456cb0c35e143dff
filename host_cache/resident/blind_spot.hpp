// Write tracking does not see a device that writes into pages which were pinned before it began. So it is
// trusted only while all that the process has open or mapped is of a kind that cannot do that.
#pragma once

#include <filesystem>

#include "host_cache/resident/memory_map.hpp"

namespace offblas {

inline constexpr const char* under_mpi = "the program uses MPI, whose writes cannot be tracked";

using Descriptors = std::vector<std::filesystem::path>;

Descriptors open_descriptors();

// Why tracking cannot be trusted, as a sentence. Empty if it can.
std::string unseen_writer(const MemoryMap& map, const Descriptors& descriptors);

// Ours is in the worker, so any that the process has is its own.
bool has_a_gpu_driver(const MemoryMap& map);

}  // namespace offblas
