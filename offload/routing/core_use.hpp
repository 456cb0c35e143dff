// Telling whether the program has a core to spare.
#pragma once

#include <chrono>
#include <mutex>

namespace offblas {

// Safe from any thread.
class CoreUse {
 public:
  using Clock = std::chrono::steady_clock;

  // `quota` is the container's, in cores.
  explicit CoreUse(int quota) : quota_(quota) {}

  struct Reading {
    double cpu_seconds = 0;  // Of all the process's threads.
    int cores = 0;           // That it may run on.
  };

  // Whether the process kept nearly all of its cores busy between the last two readings. Most calls take
  // none.
  bool is_full(Clock::time_point now = Clock::now(), Reading (*read)() = read_own);

 private:
  static Reading read_own();

  int quota_;
  std::mutex mutex_;
  Clock::time_point last_time_;
  double last_cpu_seconds_ = 0;
  bool was_full_ = false;
};

}  // namespace offblas
