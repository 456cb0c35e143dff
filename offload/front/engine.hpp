// What passes between a front and the engine. They are built and installed together.
#pragma once

#include <atomic>

#include "core/task.hpp"
#include "host_cache/resident/cache_counts.hpp"
#include "offload/front/fork_barrier.hpp"
#include "offload/front/settings.hpp"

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
  no_device,
  no_fp64,
  memory_cap,
  operands_overlap,
  device_failed,
  forked,
  exiting
};

// As the report spells them.
inline constexpr std::array<std::array<char, 20>, 14> route_names{{{"device"},
                                                                   {"small"},
                                                                   {"cpu_mode"},
                                                                   {"cpu_is_faster"},
                                                                   {"too_little_work"},
                                                                   {"device_starting"},
                                                                   {"no_engine"},
                                                                   {"no_device"},
                                                                   {"no_fp64"},
                                                                   {"memory_cap"},
                                                                   {"operands_overlap"},
                                                                   {"device_failed"},
                                                                   {"forked"},
                                                                   {"exiting"}}};

// What the engine adds to the report.
struct DeviceUse {
  std::array<char, 256> name{};
  int index = 0;
  std::atomic<bool> named = false;  // The two above are set.
  std::atomic<Index> bytes_up = 0;
  std::atomic<Index> bytes_down = 0;
  std::atomic<Index> pinned_bytes = 0;
  std::atomic<Index> peak_device_bytes = 0;
  CacheCounts cache;
};

// The CPU's side of one call.
struct Cpu {
  const void* routine;  // Tells apart the code whose speed is learned,
  const void* library;  // and the libraries it is in.
  void (*run)(const Cpu&, const Operation&);
  const void* context;
  std::atomic<Index>* bytes_moved;  // Where to count the call's traffic, if anywhere.
};

struct Engine {
  // Unless this gives Route::device, host memory is untouched.
  Route (*offer)(const Operation&, const Cpu&) noexcept;

  // How long a call took that offer() left to the CPU, or zero if that says nothing of other calls. Each of
  // those must be followed by this.
  void (*learn)(const Operation&, const Cpu&, double seconds) noexcept;

  // The same for a task. What a failed device leaves of it is the caller's to finish.
  Route (*offer_task)(const Task&, const Cpu&, Progress&) noexcept;
  void (*learn_task)(const Task&, const Cpu&, double seconds) noexcept;

  // Waits for what the device is doing, and leaves all later calls to the CPU.
  void (*close)() noexcept;
};

// The engine's one exported function. The arguments must last as long as the process. A running
// program can outlive an upgrade, so the number in the name goes up with every change to this interface.
using OpenEngine = const Engine*(const Settings&, DeviceUse&, ForkBarriers&) noexcept;
#define OFFBLAS_OPEN_ENGINE "offblas_open_engine_2_" OFFBLAS_VERSION_TAG

}  // namespace offblas
