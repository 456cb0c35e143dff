// Reading /proc/self/cgroup, and the files of each group that it names.
#include "host_cache/host_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "core/view.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

std::istringstream contents_of(const fs::path& file) {
  std::error_code missing;
  if (!fs::exists(file, missing)) return {};
  try {
    return std::istringstream(read_file(file, 1 << 20));
  } catch (const std::runtime_error&) {
    return {};
  }
}

// Zero for "max", and where there is no such file.
Index number_in(const fs::path& file, int position = 0) {
  std::string word;
  for (auto words = contents_of(file); position-- >= 0;) words >> word;
  return std::max(0LL, std::strtoll(word.c_str(), nullptr, 10));
}

}  // namespace

GroupLimits::GroupLimits(const fs::path& root) {
  const auto limit_time = [&](Index quota, Index period) {
    if (quota > 0 && period > 0)
      processors = static_cast<int>(std::min<Index>(processors, divide_up(quota, period)));
  };
  auto lines = contents_of(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    if (!controllers.empty() && controllers != "memory" && !controllers.starts_with("cpu")) continue;
    // A container may have its own group mounted at the top, so the groups on the way need not exist.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const fs::path directory = root / "sys/fs/cgroup" / controllers / group;
      limit_time(number_in(directory / "cpu.max"), number_in(directory / "cpu.max", 1));
      limit_time(number_in(directory / "cpu.cfs_quota_us"), number_in(directory / "cpu.cfs_period_us"));
      for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (const Index bytes = number_in(directory / name); bytes > 0)
          memory_bytes = std::min(memory_bytes, bytes);
      }
      if (group.empty()) break;
    }
  }
}

int allowed_processors() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                       : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

int GroupLimits::online_processors() const {
  return std::min(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), processors);
}

Index spare_host_bytes(const GroupLimits& limits) {
  return std::max(Index{0}, limits.memory_bytes - number_in("/proc/self/statm", 1) * getpagesize());
}

Index spare_address_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur > INT64_MAX) return INT64_MAX;
  return static_cast<Index>(limit.rlim_cur) - number_in("/proc/self/statm") * getpagesize();
}

}  // namespace offblas
