// Predicting which of the CPU and the device is faster, and learning from what calls really took.
#pragma once

#include <map>
#include <mutex>

#include "offload/front/engine.hpp"
#include "offload/routing/workload.hpp"

namespace offblas {

inline constexpr double most_flops_of_a_core = 1e11;  // Each second, in double precision.
inline constexpr double least_probed_flops = 1e10;

// The device's side of a decision.
struct Bid {
  double modelled_seconds;
  bool is_resident = false;  // Calls with and without resident operands are learned apart.
  double wait_seconds = 0;   // Before it could begin.
  // Threads in large calls, with this one. The CPU serves them side by side, the device one by one.
  int callers = 1;
};

// Safe from any thread.
class Router {
 public:
  // Zero if nothing is known. Before a very large call, this times small ones to find out, but no
  // further than to show that the call takes under `unbeatable_seconds`.
  double cpu_seconds(const Workload& load, const Cpu& cpu, double unbeatable_seconds = 0);

  // Whether cpu_seconds() has anything to go by without that.
  bool knows_cpu(const Workload& load, const Cpu& cpu);

  // The model, corrected by earlier calls of this shape.
  double device_seconds(const Workload& load, const Cpu& cpu, const Bid& bid);

  bool prefers_device(const Workload& load, const Cpu& cpu, const Bid& bid);

  void learn_cpu(const Workload& load, const Cpu& cpu, double seconds);
  void learn_device(const Workload& load, const Cpu& cpu, const Bid& bid, double seconds);

 private:
  // Seconds for each unit of work: a flop on the CPU, a modelled second on the device.
  struct Pace {
    void add(double seconds, double units);
    bool is_settled() const;

    int samples = 0;
    double seconds_per_unit = 0;
    double seconds_sampled = 0;
    double seconds_unused = 0;    // Spent on the other side since the last sample.
    double last_interval = 0;     // The same, before the last try.
    double seconds_in_a_row = 0;  // Sampled since the other side was last used.
  };

  struct History {
    Pace& device(const Bid& bid) { return bid.is_resident ? resident : uploading; }
    double device_seconds(const Bid& bid);
    bool owes_the_cpu_a_try(const Bid& bid);

    Pace cpu;
    Pace uploading;
    Pace resident;
  };

  struct Peak {
    double flops_per_second = 0;
    double most_flops = 0;  // Of a call that it can be believed for.
    bool probed = false;
  };

  History& history(const Workload& load, const Cpu& cpu) { return histories_[{cpu.routine, load.shape}]; }
  Peak& peak(const Workload& load, const Cpu& cpu) { return peaks_[{cpu.library, load.types}]; }
  double known_cpu_seconds(const Workload& load, const Cpu& cpu);

  std::mutex mutex_;
  std::map<std::pair<const void*, std::uint64_t>, History> histories_;
  std::map<std::pair<const void*, Types>, Peak> peaks_;
};

}  // namespace offblas
