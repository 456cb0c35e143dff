// The process's mappings, as the kernel lists them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/view.hpp"

namespace offblas {

struct Mapping {
  Range bytes;
  bool is_plain;  // Readable, private and anonymous: only this process can change it.
  std::string name;
};

using MemoryMap = std::vector<Mapping>;

// A file of /proc/self. Empty if it cannot be read.
std::string read_own(const char* name);

// In order of address. Likewise empty.
MemoryMap read_memory_map();

std::span<const Mapping> mappings_over(const MemoryMap& map, Range bytes);

// Whether plain mappings cover all of `bytes`, and none is the main stack or the one that holds `stack`.
bool is_plain_memory(const MemoryMap& map, Range bytes, Index stack);

}  // namespace offblas
