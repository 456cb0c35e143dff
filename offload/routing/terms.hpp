// What routing is told of a call and of its moment, and what it answers. The fronts read this.
#pragma once

#include <algorithm>

#include "offload/routing/model.hpp"

namespace offblas {

enum class Target : std::uint8_t { cpu, device };

inline constexpr size_t most_inputs = 4;

// An input that has come back unchanged, and is not resident.
struct Candidate {
  double bytes = 0;
  double price = 0;         // Of making it resident, in seconds.
  double seconds_lost = 0;  // Since it last changed, for want of that.
};

// A BLAS operation or a LAPACK task. Its three keys are the same in every run.
struct Call : Effort {
  std::uint64_t library = 0;  // The CPU's, with the precision and the number of threads.
  std::uint64_t routine = 0;  // Of that library.
  std::uint64_t shape = 0;    // The same for calls that differ by less than a factor of 1.4 in each size.
  Element element = Element::f64;
  double held_bytes = 0;  // Of the inputs that are resident.
  std::array<Candidate, most_inputs> candidates{};
};

struct Situation {
  DeviceRates rates = good_gpu;
  double seconds_until_ready = 0;  // To start the device and build this call's kernels.
  double backlog_seconds = 0;      // Of other threads' calls on the device.
  double seconds_since_cpu = 0;    // Since a routed call last ran there, unless that had a single thread.
  int callers = 1;                 // Threads in routed calls, with this one.
  int cores = 1;
  int cpu_threads = 0;  // That the CPU's library gives a call. Zero if it does not say.

  // The calls that the CPU can serve side by side.
  int cpu_places() const { return std::max(1, cores / std::max(1, cpu_threads)); }
  bool has_a_spare_core() const { return callers * std::max(1, cpu_threads) < cores; }
};

// Its steps, in order. After either of the first two, there is more to go by, and a new plan is made.
struct Plan {
  bool probes = false;                // Time the CPU's library on small products,
  double least_seconds_to_probe = 0;  // unless a glance shows that the call will take less than this there.
  bool gets_ready = false;            // Start the device and build the kernels,
  double wait_seconds = 0;            // and wait for at most so long.
  std::array<bool, most_inputs> admits{};
  Target side = Target::cpu;

  bool begins_a_spell = false;
  double seconds_forgone = 0;  // Because the device is not ready.

  // What each candidate loses by not being resident, and what the resident inputs gain.
  std::array<double, most_inputs> seconds_lost{};
  double seconds_repaid = 0;

  bool admits_any() const { return std::ranges::count(admits, true) > 0; }
};

// What is kept of a call from its decision to its end. It needs no cleaning up.
struct Ticket {
  Call call{};
  Situation situation;
  Plan plan;
};

struct Outcome {
  Target side = Target::cpu;
  double seconds = 0;
  int sharers = 1;  // The calls that were on that side at once.
};

}  // namespace offblas
