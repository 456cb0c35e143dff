// A private thread that runs jobs one at a time, in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "host_cache/thread_starter.hpp"
#include "offload/engine/background_job.hpp"

namespace offblas {

// Jobs get a stack of their own, no signals and the default floating-point environment, whatever their caller
// has. The thread exists only while it has something to do. This object must last as long as the process.
class JobThread {
 public:
  // `chore` runs about once a second, between jobs, until it returns false; a job sets it going again.
  JobThread(const char* name, std::function<bool()> chore) : name_(name), chore_(std::move(chore)) {}

  BackgroundJob post(std::function<void()> job);

  // Waits for what this thread is about to finish, and rethrows.
  static void await(const std::shared_future<void>& end);
  void run(std::function<void()> job) { await(post(std::move(job)).end); }

 private:
  void serve();

  const char* name_;
  std::function<bool()> chore_;
  ThreadStarter starter_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_running_ = false;
  std::deque<std::packaged_task<void()>> jobs_;
  std::atomic<bool> has_jobs_ = false;
};

}  // namespace offblas
