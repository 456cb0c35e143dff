// Reading /proc/self/cgroup, and the files of each group that it names.
#include "host_cache/host_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/view.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

// The driver, with either the rings or its compiler. NVIDIA's takes under half of this.
constexpr Index bytes_of_a_helper = 512 << 20;

// Version 1 gives nearly the largest number for a group that has no limit.
constexpr Index least_unlimited_bytes = Index{1} << 62;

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

// Of a file with a name and a number on each line.
std::map<std::string, Index> numbers_in(const fs::path& file) {
  std::map<std::string, Index> numbers;
  auto lines = contents_of(file);
  for (std::string name, rest; lines >> name && std::getline(lines, rest);)
    numbers[name] = std::strtoll(rest.c_str(), nullptr, 10);
  return numbers;
}

// Without the cached files, which the kernel can drop. The two versions have different names.
Index bytes_held_in(const fs::path& group) {
  auto held = numbers_in(group / "memory.stat");
  return std::max(held["anon"] + held["shmem"], held["total_rss"] + held["total_shmem"]);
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
        const Index bytes = number_in(directory / name);
        if (bytes > 0 && bytes < least_unlimited_bytes) memory_by_group.emplace_back(directory, bytes);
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

Index GroupLimits::memory_bytes() const {
  Index least = INT64_MAX;
  for (const auto& [group, bytes] : memory_by_group) least = std::min(least, bytes);
  return least;
}

Index spare_host_bytes(const GroupLimits& limits) {
  return std::max(Index{0}, limits.memory_bytes() - number_in("/proc/self/statm", 1) * getpagesize());
}

Index spare_address_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur > INT64_MAX) return INT64_MAX;
  return static_cast<Index>(limit.rlim_cur) - number_in("/proc/self/statm") * getpagesize();
}

Index helpers_that_fit(const GroupLimits& limits, int local_ranks, const fs::path& figures) {
  const auto machine = numbers_in(figures);
  const auto kibibytes = machine.find("MemAvailable:");
  Index left = kibibytes != machine.end() ? kibibytes->second << 10 : INT64_MAX;
  for (const auto& [group, bytes] : limits.memory_by_group)
    left = std::min(left, bytes - bytes_held_in(group));
  return std::max(left, Index{0}) / 2 / bytes_of_a_helper / local_ranks;
}

}  // namespace offblas
