// What a family of kernels is checked and timed on, in one precision.
#pragma once

#include "cli/resident.hpp"
#include "offload/run/known_task.hpp"

namespace offblas {

class Exercises {
 public:
  Exercises(Device& device, const Entry& entry, bool is_timed);

  // Throws unless the parameters that the device now has give right results.
  void check();

  // The seconds that all timed exercises take, and the rate of the first.
  std::pair<double, double> time();

 private:
  void run(const Operation& op);
  double seconds_of(KnownTask& task);

  Family family_;
  Queue queue_;
  std::deque<ResidentProblem> checked_;  // Small and odd, and checked whole.
  std::deque<ResidentProblem> timed_;    // Checked in samples.
  CacheCounts counts_;
  std::optional<Pipeline> pipeline_;
  std::deque<KnownTask> checked_tasks_;  // These two are for LAPACK's families, in place of those.
  std::deque<KnownTask> timed_tasks_;
};

}  // namespace offblas
