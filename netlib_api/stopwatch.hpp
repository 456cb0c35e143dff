// Timing one call for the report.
#pragma once

#include "core/lapack/task.hpp"
#include "netlib_api/binding.hpp"

namespace offblas {

inline double seconds_now() { return static_cast<double>(nanoseconds_now()) * 1e-9; }

// It needs no cleaning up, since a call may be left by longjmp.
class Stopwatch {
 public:
  // `allowed` is where the call's size and the mode let it go. One that they keep from the device is counted
  // only for a report at exit, since otherwise most such calls never come here.
  Stopwatch(const Binding& binding, double flops, Route allowed);

  Gains* gains() const { return counts_ != nullptr ? &counts_->gains : nullptr; }

  // A call that is made of several operations gives its first, and how many times more work it has.
  void stop(const Operation& op, Route route, double times = 1) const;
  void stop(const Task& task, Route route) const;

 private:
  void count(const auto& op, Route route, double times) const;
  void count_wall_time(const auto& op, Route route, double times, Index now) const;

  Record* record_ = nullptr;
  RoutineCounts* counts_ = nullptr;
  bool is_large_ = false;
  Index start_ = 0;  // Less the time that the thread's calls have been charged.
  std::optional<Index> delay_before_;
};

}  // namespace offblas
