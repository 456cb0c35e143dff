// The thread starts with a job, and ends once neither a job nor its chore has come for a while.
#include "offload/engine/job_thread.hpp"

#include <pthread.h>

#include <cfenv>

#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr std::chrono::seconds chore_interval(1);

// Sleeping and waking take about as long as a small device call, so both sides spin for that long first.
constexpr std::chrono::microseconds wait_for_a_job(200);

}  // namespace

void JobThread::serve() {
  pthread_setname_np(pthread_self(), name_);
  std::fesetenv(FE_DFL_ENV);
  using Clock = std::chrono::steady_clock;
  constexpr auto never = Clock::time_point::max();
  for (auto chore_time = never;;) {
    if (Clock::now() >= chore_time) chore_time = chore_() ? Clock::now() + chore_interval : never;
    std::unique_lock lock(mutex_);
    const auto limit = chore_time == never ? Clock::now() + idle_life_of_a_thread : chore_time;
    if (!wake_.wait_until(lock, limit, [this] { return !jobs_.empty(); })) {
      if (chore_time != never) continue;
      is_running_ = false;
      return;
    }
    chore_time = std::min(chore_time, Clock::now() + chore_interval);
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    has_jobs_ = !jobs_.empty();
    lock.unlock();
    std::exchange(job, {})();
    spin_until([this] { return has_jobs_.load(); }, wait_for_a_job);
  }
}

BackgroundJob JobThread::post(std::function<void()> job) {
  std::packaged_task<void()> task(std::move(job));
  BackgroundJob posted{task.get_future().share()};
  std::unique_lock lock(mutex_);
  if (!is_running_) starter_.start<&JobThread::serve>(*this);
  is_running_ = true;
  jobs_.push_back(std::move(task));
  has_jobs_ = true;
  lock.unlock();
  wake_.notify_one();
  return posted;
}

void JobThread::await(const std::shared_future<void>& end) {
  const BackgroundJob job{end};
  if (!spin_until([&] { return job.is_over(); }, wait_for_a_job)) job.wait();
  end.get();
}

}  // namespace offblas
