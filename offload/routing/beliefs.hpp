// What routing has learned, and what a call should cost by that.
#pragma once

#include <map>

#include "offload/routing/rules.hpp"
#include "offload/routing/terms.hpp"

namespace offblas {

// One side's speed at one kind of call.
struct Estimate {
  // While a side is on trial or in doubt it is given the best case, which brings it the calls that settle
  // that.
  enum class State : std::uint8_t { unknown, on_trial, known, in_doubt };

  State state = State::unknown;
  double pace = 0;   // Seconds for a flop on the CPU, and for a modelled second on the device.
  double units = 0;  // The flops or the modelled seconds of the last sample.
  double seconds_tried = 0;
  int calls_tried = 0;
  double seconds_excused = 0;  // As stalls, of late.
  double seconds_unused = 0;   // That the other side has had since the last sample.
};

// The calls of one routine that have one shape.
struct CallKind {
  // A call is crowded while the CPU's threads are spinning, and otherwise calm.
  struct OnDevice {
    Estimate calm;
    Estimate crowded;
  };

  Effort effort{};  // Of the latest.
  Estimate cpu;
  double best_cpu_seconds = std::numeric_limits<double>::infinity();  // That it has been believed to take.
  bool has_competed = false;  // With other calls for the cores, so that its pace holds for no other program.
  OnDevice uploading;
  OnDevice resident;
};

struct CpuLibrary {
  bool is_probed = false;
  double flops_per_second = 0;  // The best that it has shown, as a rate of GEMM.
  double seconds_used = 0;      // Since its first call in this run.
};

struct Beliefs {
  Rules rules;
  std::map<std::uint64_t, CpuLibrary> libraries;
  std::map<std::uint64_t, std::map<std::uint64_t, CallKind>> kinds;  // By routine, and then by shape.

  double seconds_forgone = 0;  // Because the device was not ready, less what has been spent on that.
  double worth_of_calm = 0;    // What keeping all calls off the CPU has gained of late, or would have.
  bool awaits_calm = false;    // A spell on the device has begun, and the CPU's threads still spin.
  double lost_by_spells = 0;   // And not made up since.

  double price_of_a_spell() const { return std::max(rules.price_of_a_spell, lost_by_spells); }
};

// Seconds of each side's time, which is less than a call's own where threads share it.
struct Costs {
  double cpu;
  double least_cpu;  // With its cores at their peak.
  double calm;
  double crowded;
};

// `held_bytes` of the call's inputs are resident.
Costs costs_of(const Call& call, double held_bytes, const Situation& situation, const Beliefs& beliefs);

// Null until such a call has been observed.
const CallKind* kind_of(const Call& call, const Beliefs& beliefs);

inline bool is_crowded(const Situation& situation, const Rules& rules) {
  return situation.seconds_since_cpu < rules.spin_seconds;
}

}  // namespace offblas
