// Finding a routine's counts, and adding up the records of several processes.
#include "offload/front/record.hpp"

#include <algorithm>
#include <ctime>

namespace offblas {
namespace {

void add_counts(RoutineCounts& sum, const RoutineCounts& part) {
  for (size_t route = 0; route < sum.calls.size(); ++route) sum.calls[route] += part.calls[route];
  sum.nanoseconds += part.nanoseconds;
  sum.estimated_saving_nanoseconds += part.estimated_saving_nanoseconds;
  sum.gains.bytes_moved += part.gains.bytes_moved;
  sum.gains.emulated_calls += part.gains.emulated_calls;
  sum.gains.saved_nanoseconds += part.gains.saved_nanoseconds;
  for (size_t number = 0; number < sum.sizes.size(); ++number) {
    SizeClass& size = sum.sizes[number];
    const SizeClass& other = part.sizes[number];
    if (size.calls.fetch_add(other.calls) == 0) {
      for (size_t at = 0; at < size.example.size(); ++at) size.example[at] = other.example[at].load();
    }
    size.nanoseconds += other.nanoseconds;
  }
}

void add_use(DeviceUse& sum, const DeviceUse& part) {
  if (part.named && !sum.named.exchange(true)) {
    sum.name = part.name;
    sum.index = part.index;
  }
  for (const auto count : {&DeviceUse::bytes_up, &DeviceUse::bytes_down, &DeviceUse::pinned_bytes,
                           &DeviceUse::peak_device_bytes, &DeviceUse::cap_bytes})
    sum.*count += part.*count;
  for (const auto count :
       {&CacheCounts::hits, &CacheCounts::misses, &CacheCounts::mismatches, &CacheCounts::resident_bytes})
    sum.cache.*count += part.cache.*count;
  if (part.cache.obstacle.text() != nullptr) sum.cache.obstacle = part.cache.obstacle;
}

}  // namespace

// There are more slots than routines.
RoutineCounts& Record::counts_of(const char* routine, std::uint64_t key) {
  for (size_t slot = key / 2 % most_routines;; slot = (slot + 1) % most_routines) {
    std::uint64_t found = keys_[slot].load(std::memory_order_relaxed);
    if (found == 0 && keys_[slot].compare_exchange_strong(found, key)) {
      routines_[slot].name = routine;
      found = key;
    }
    if (found == key) return routines_[slot];
  }
}

void Record::add(const Record& other) {
  const bool is_first = processes.fetch_add(other.processes) == 0;
  if (is_first) process_id = other.process_id;
  rank_plus_one = is_first || rank_plus_one == other.rank_plus_one ? other.rank_plus_one : 0;
  began = is_first ? other.began : std::min(began, other.began);
  ended = std::max(ended, other.ended > 0 ? other.ended : seconds_since_boot());
  add_use(device_use, other.device_use);
  other.for_each_routine([&](const RoutineCounts& counts) {
    add_counts(counts_of(counts.name.text(), key_of(counts.name.text())), counts);
  });
}

double seconds_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

}  // namespace offblas
