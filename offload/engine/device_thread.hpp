// The private thread that makes every OpenCL call.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace offblas {

// Drivers and their compilers need a deep stack, and their threads inherit the signal mask and
// floating-point traps of the thread that first calls them. This one has a large stack, no signals and no
// traps. It lasts as long as the process.
class DeviceThread {
 public:
  // `chore` runs about once a second, between jobs, until it returns false; a job sets it going again.
  explicit DeviceThread(std::function<bool()> chore);

  // Jobs run one at a time, in order.
  std::shared_future<void> post(std::function<void()> job);

  // Allocates nothing.
  void wait_until_idle();

  // Posts, waits, and rethrows.
  void run(std::function<void()> job);

 private:
  [[noreturn]] void serve();

  std::function<bool()> chore_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable idle_;
  bool is_working_ = false;
  std::deque<std::packaged_task<void()>> jobs_;
  std::atomic<bool> has_jobs_ = false;
};

}  // namespace offblas
