// Predicting which of the CPU and the device is faster, and learning from what calls really took.
#pragma once

#include <map>
#include <mutex>

#include "offload/engine.hpp"

namespace offblas {

struct DeviceRates {
  double latency_seconds;
  double bytes_per_second;
  double flops_per_second;
};

// What a call should take on the device, by its traffic and arithmetic alone.
double modelled_seconds(const Operation& op, const DeviceRates& rates);

// Safe from any thread.
class Router {
 public:
  // Zero if nothing is known. Before a very large call, this times a small one to find out.
  double cpu_seconds(const Operation& op, const Cpu& cpu);

  // `wait_seconds` is how long the device would need before it could begin.
  bool prefers_device(const Operation& op, const Cpu& cpu, double modelled, double wait_seconds);

  void learn_cpu(const Operation& op, const Cpu& cpu, double seconds);
  void learn_device(const Operation& op, const Cpu& cpu, double seconds);

  // CPU time so far in calls that a good GPU would have shortened.
  double seconds_at_stake();

 private:
  // A call's shape to within a factor of two, with its transposes.
  using Shape = std::uint64_t;

  struct Pace {
    void add(double seconds, double flops);

    int samples = 0;
    double seconds_per_flop = 0;
    double seconds_unused = 0;  // Spent on the other side since the last sample.
  };

  struct History {
    Pace cpu;
    Pace device;
  };

  struct Peak {
    double flops_per_second = 0;
    bool probed = false;
  };

  History& history(const Operation& op, const Cpu& cpu);
  Peak& peak(const Operation& op, const Cpu& cpu);
  double known_cpu_seconds(const Operation& op, const Cpu& cpu);

  std::mutex mutex_;
  std::map<std::pair<const void*, Shape>, History> histories_;
  std::map<std::pair<const void*, Types>, Peak> peaks_;
  double seconds_at_stake_ = 0;
};

}  // namespace offblas
