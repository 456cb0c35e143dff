// Reading /proc/self/maps.
#include "host_cache/resident/memory_map.hpp"

#include <cinttypes>
#include <cstdio>
#include <sstream>

#include "database/files.hpp"
#include "host_cache/extent.hpp"

namespace offblas {

std::string read_own(const char* name) try {
  return read_file(std::filesystem::path("/proc/self") / name, 64 << 20);
} catch (const std::exception&) {
  return "";
}

MemoryMap read_memory_map() {
  MemoryMap map;
  std::istringstream lines(read_own("maps"));
  for (std::string line; std::getline(lines, line);) {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t inode = 0;
    std::array<char, 5> rights{};
    int name = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64 " %n", &begin, &end,
                    rights.data(), &inode, &name) == 4 &&
        end <= INT64_MAX) {
      map.push_back({{static_cast<Index>(begin), static_cast<Index>(end)},
                     rights[0] == 'r' && rights[3] == 'p' && inode == 0,
                     line.substr(name)});
    }
  }
  return map;
}

std::span<const Mapping> mappings_over(const MemoryMap& map, Range bytes) {
  return {
      std::ranges::partition_point(map, [&](const Mapping& each) { return each.bytes.end <= bytes.begin; }),
      std::ranges::partition_point(map, [&](const Mapping& each) { return each.bytes.begin < bytes.end; })};
}

bool is_plain_memory(const MemoryMap& map, Range bytes, Index stack) {
  Index covered = bytes.begin;
  for (const Mapping& mapping : mappings_over(map, bytes)) {
    const bool is_stack = mapping.name == "[stack]" || meet(mapping.bytes, {stack, stack + 1});
    if (mapping.bytes.begin > covered || !mapping.is_plain || is_stack) return false;
    covered = mapping.bytes.end;
  }
  return covered >= bytes.end;
}

}  // namespace offblas
