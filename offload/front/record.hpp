// What one process counts for the report. It may lie in memory that `offblas run` reads, so it holds no
// pointer, and all zeros are an empty one. Part of the front, so libc is all that it may use.
#pragma once

#include <algorithm>
#include <string_view>

#include "host_cache/resident/cache_counts.hpp"
#include "offload/front/activity.hpp"

namespace offblas {

// Where a call ran and, if on the CPU, why.
enum class Route : std::uint8_t {
  device,
  small,
  cpu_mode,
  cpu_is_faster,
  too_little_work,
  device_starting,
  no_engine,
  no_worker,
  no_device,
  no_fp64,
  memory_cap,
  operands_overlap,
  special_input,
  device_failed
};

// As the report spells them.
inline constexpr std::array<std::array<char, 20>, 14> route_names{{{"device"},
                                                                   {"small"},
                                                                   {"cpu_mode"},
                                                                   {"cpu_is_faster"},
                                                                   {"too_little_work"},
                                                                   {"device_starting"},
                                                                   {"no_engine"},
                                                                   {"no_worker"},
                                                                   {"no_device"},
                                                                   {"no_fp64"},
                                                                   {"memory_cap"},
                                                                   {"operands_overlap"},
                                                                   {"special_input"},
                                                                   {"device_failed"}}};

using Count = std::atomic<Index>;

// What the engine adds to a routine's counts,
struct Gains {
  Count bytes_moved = 0;
  Count emulated_calls = 0;     // In which the device has emulated a product.
  Count saved_nanoseconds = 0;  // By the calls on the device whose time on the CPU is known.
};

// and to the process's, for each device.
struct DeviceUse {
  Words<255> name;
  int index = 0;
  std::atomic<bool> named = false;      // The two above are set.
  std::atomic<bool> is_absent = false;  // The machine has turned out to have none.
  Count bytes_up = 0;
  Count bytes_down = 0;
  Count pinned_bytes = 0;
  Count peak_device_bytes = 0;
  Count cap_bytes = 0;
  CacheCounts cache;
};

inline constexpr size_t most_devices = 8;

// The calls whose flops lie between two powers of four.
struct SizeClass {
  Count calls = 0;
  Count nanoseconds = 0;
  std::array<Count, 3> example{};  // The first one's sizes, and zeros after the last.
};

struct RoutineCounts {
  Index device_calls() const { return calls[0]; }
  Index cpu_calls() const;

  Words<23> name;
  std::array<Count, route_names.size()> calls{};
  Count nanoseconds = 0;

  // One for each call, or for each member of a stack.
  Count device_matrices = 0;
  Count cpu_matrices = 0;

  // These three are of wall time, and count an inner call under the outermost one.
  Count wall_nanoseconds = 0;
  Count large_wall_nanoseconds = 0;        // Of the calls that were large enough to offload.
  Count estimated_saving_nanoseconds = 0;  // Of those that a GPU would have taken, had there been one ready.

  std::atomic<std::uint64_t> last_input = 0;  // Tells the estimate of a matrix that keeps coming back.
  Gains gains;
  std::array<SizeClass, 28> sizes{};
};

// Never zero.
constexpr std::uint64_t key_of(std::string_view routine) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : routine) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3;
  return hash | 1;
}

class Record {
 public:
  static constexpr size_t most_routines = 512;

  // Safe from any thread. `key` is key_of(routine).
  RoutineCounts& counts_of(const char* routine, std::uint64_t key);

  // Those that did any work, in order of name.
  void for_each_routine(auto&& visit) const {
    std::array<const RoutineCounts*, most_routines> used{};
    auto* end = used.begin();
    for (size_t slot = 0; slot < most_routines; ++slot) {
      const RoutineCounts& counts = routines_[slot];
      if (keys_[slot] != 0 && counts.name.text() != nullptr && counts.device_calls() + counts.cpu_calls() > 0)
        *end++ = &counts;
    }
    // Unlike std::sort, this keeps within its range even if a name is still being written.
    std::partial_sort(used.begin(), end, end, [](const auto* a, const auto* b) {
      return std::strcmp(a->name.text(), b->name.text()) < 0;
    });
    std::for_each(used.begin(), end, [&](const auto* counts) { visit(*counts); });
  }

  // A call that waited for a device is known only later to have had none.
  std::array<Index, route_names.size()> routes_of(const RoutineCounts& counts) const;

  void add(const Record& other);

  // The first device's, with the counts of the others added.
  void sum_uses(DeviceUse& sum) const;

  // For a sum of processes that were in calls side by side, and for no longer than this in all.
  void limit_busy_time(Index nanoseconds);

  std::atomic<int> processes = 0;  // That have made a call.
  int process_id = 0;
  int rank_plus_one = 0;                            // Zero outside an MPI job.
  double began = 0;                                 // By seconds_since_boot().
  double ended = 0;                                 // Zero until it exits.
  std::atomic<double> first_large_call = 0;         // When that began. Zero if there has been none.
  std::array<DeviceUse, most_devices> device_uses;  // In the order of OFFBLAS_DEVICE.
  Words<95> numpy_obstacle;                         // Why NumPy's loops are left alone, if they are.
  Activity activity;

 private:
  // Apart from the counts, so that the pages of the routines that a program never calls stay untouched.
  std::array<std::atomic<std::uint64_t>, most_routines> keys_{};
  std::array<RoutineCounts, most_routines> routines_{};
};

inline Index RoutineCounts::cpu_calls() const {
  Index total = 0;
  for (size_t route = 1; route < calls.size(); ++route) total += calls[route];
  return total;
}

double seconds_since_boot();

}  // namespace offblas
