// What the process may use of the machine, within its affinity mask and its container.
#pragma once

#include <algorithm>
#include <filesystem>
#include <limits>
#include <vector>

#include "driver/handles.hpp"

namespace offblas {

// The tightest of the process's control group and those above it, in either version.
struct GroupLimits {
  explicit GroupLimits(const std::filesystem::path& root = "/");

  // The machine's, as far as the quota lets them be used.
  int online_processors() const;

  Index memory_bytes() const;

  int processors = std::numeric_limits<int>::max();                      // Its quota of CPU time, rounded up.
  std::vector<std::pair<std::filesystem::path, Index>> memory_by_group;  // Of those that have a limit.
};

// The processors that this thread may run on, and those of them that it can keep busy.
int allowed_processors();
inline int usable_processors() { return std::min(allowed_processors(), GroupLimits().processors); }

// Those, or its share of the machine's if that is less. At least one.
inline int processors_of_a_rank(int local_ranks) {
  const GroupLimits limits;
  return std::max(
      1, std::min({allowed_processors(), limits.processors, limits.online_processors() / local_ranks}));
}

// What the process could take beside what it has, before its group's limit.
Index spare_host_bytes(const GroupLimits& limits);

// Likewise before `ulimit -v`.
Index spare_address_bytes();

// The workers and compilers that each rank may start, within half of the memory that all processes now leave
// in the machine and in the groups.
Index helpers_that_fit(const GroupLimits& limits, int local_ranks,
                       const std::filesystem::path& figures = "/proc/meminfo");

}  // namespace offblas
