// Timing one call for the report.
#pragma once

#include "core/lapack/task.hpp"
#include "netlib_api/binding.hpp"

namespace offblas {

double seconds_now();

// Does nothing if no report is wanted. It needs no cleaning up, since a call may be left by longjmp.
class Stopwatch {
 public:
  explicit Stopwatch(const Binding& binding);

  Gains* gains() const { return counts_ != nullptr ? &counts_->gains : nullptr; }

  // A call that is made of several operations gives its first, and how many times more work it has.
  void stop(const Operation& op, Route route, double times = 1) const;
  void stop(const Task& task, Route route) const;

 private:
  void count(const auto& op, Route route, double times) const;

  RoutineCounts* counts_ = nullptr;
  double start_ = 0;
};

}  // namespace offblas
