// Finding a routine's counts, and adding up the records of several processes.
#include "offload/front/record.hpp"

#include <algorithm>
#include <ctime>

namespace offblas {
namespace {

constexpr std::array wall_times{&RoutineCounts::wall_nanoseconds, &RoutineCounts::large_wall_nanoseconds,
                                &RoutineCounts::estimated_saving_nanoseconds};

void add_counts(RoutineCounts& sum, const RoutineCounts& part) {
  for (size_t route = 0; route < sum.calls.size(); ++route) sum.calls[route] += part.calls[route];
  sum.nanoseconds += part.nanoseconds;
  sum.device_matrices += part.device_matrices;
  sum.cpu_matrices += part.cpu_matrices;
  for (const auto time : wall_times) sum.*time += part.*time;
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
  if (part.is_absent) sum.is_absent = true;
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

std::array<Index, route_names.size()> Record::routes_of(const RoutineCounts& counts) const {
  std::array<Index, route_names.size()> routes{};
  const bool has_none = device_uses[0].is_absent && !device_uses[0].named;
  for (size_t route = 0; route < routes.size(); ++route) {
    const bool has_waited = Route(route) == Route::device_starting || Route(route) == Route::too_little_work;
    routes[has_none && has_waited ? static_cast<size_t>(Route::no_device) : route] += counts.calls[route];
  }
  return routes;
}

void Record::limit_busy_time(Index nanoseconds) {
  const Index busy = activity.busy_nanoseconds(nanoseconds_now());
  if (busy <= nanoseconds) return;
  activity.set_busy_nanoseconds(nanoseconds);
  const double share = static_cast<double>(nanoseconds) / static_cast<double>(busy);
  for (RoutineCounts& counts : routines_) {
    for (const auto time : wall_times)
      counts.*time = static_cast<Index>(share * static_cast<double>(counts.*time));
  }
}

void Record::sum_uses(DeviceUse& sum) const {
  for (const DeviceUse& use : device_uses) add_use(sum, use);
}

void Record::add(const Record& other) {
  const bool is_first = processes.fetch_add(other.processes) == 0;
  if (is_first) process_id = other.process_id;
  rank_plus_one = is_first || rank_plus_one == other.rank_plus_one ? other.rank_plus_one : 0;
  began = is_first ? other.began : std::min(began, other.began);
  ended = std::max(ended, other.ended > 0 ? other.ended : seconds_since_boot());
  if (other.first_large_call > 0 && (first_large_call == 0 || other.first_large_call < first_large_call))
    first_large_call = other.first_large_call.load();
  for (size_t at = 0; at < most_devices; ++at) add_use(device_uses[at], other.device_uses[at]);
  if (other.numpy_obstacle.text() != nullptr) numpy_obstacle = other.numpy_obstacle;
  const Index now = nanoseconds_now();
  activity.set_busy_nanoseconds(activity.busy_nanoseconds(now) + other.activity.busy_nanoseconds(now));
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
