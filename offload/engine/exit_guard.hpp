// Keeping one handler first among those that exit() runs, while a driver may be adding its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "offload/front/fork_barrier.hpp"

namespace offblas {

// A compiler that is still running when exit() destroys its static objects crashes. It registers their
// destructors as it goes, exit() runs the newest first, and any thread may call it. So the handler that waits
// for the device is put in front of each one, by the exit gate. For the libraries that the gate cannot reach,
// it is also registered again and again, while a driver starts or compiles and for a moment after.
class ExitGuard {
 public:
  ExitGuard(void (*handler)(), ForkBarrier& barrier) : handler_(handler), barrier_(barrier) {}

  // For the thread that is about to load the drivers.
  void gate_new_libraries() const;

  // For one thread, whose signal mask the guard's own thread inherits. The guard must never be destroyed.
  void during(const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void renew();
  void keep_until(Clock::time_point end);

  void (*handler_)();
  ForkBarrier& barrier_;
  bool has_thread_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  Clock::time_point end_;
};

}  // namespace offblas
