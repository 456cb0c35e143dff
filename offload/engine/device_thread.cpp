// Keeping the driver away from the program's threads and signals.
#include "offload/engine/device_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

#include "driver/spin.hpp"

namespace offblas {
namespace {

thread_local bool is_device_thread = false;

constexpr size_t stack_bytes = 16 << 20;
constexpr std::chrono::seconds chore_interval(1);

// Sleeping and waking take about as long as a small device call, so both sides spin for that long first.
constexpr std::chrono::microseconds patience(200);

}  // namespace

DeviceThread::DeviceThread(std::function<bool()> chore) : chore_(std::move(chore)) {
  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  pthread_t thread{};
  const int error = pthread_create(
      &thread, &attributes, [](void* self) -> void* { static_cast<DeviceThread*>(self)->serve(); }, this);
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
}

void DeviceThread::serve() {
  pthread_setname_np(pthread_self(), "offblas");
  is_device_thread = true;
  std::fesetenv(FE_DFL_ENV);
  using Clock = std::chrono::steady_clock;
  constexpr auto never = Clock::time_point::max();
  for (auto chore_time = never;;) {
    if (Clock::now() >= chore_time) chore_time = chore_() ? Clock::now() + chore_interval : never;
    spin_until([this] { return has_jobs_.load(); }, patience);
    std::unique_lock lock(mutex_);
    if (!wake_.wait_until(lock, chore_time, [this] { return !jobs_.empty(); })) continue;
    chore_time = std::min(chore_time, Clock::now() + chore_interval);
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    has_jobs_ = !jobs_.empty();
    is_working_ = true;
    lock.unlock();
    job();
    lock.lock();
    is_working_ = false;
    idle_.notify_all();
  }
}

std::shared_future<void> DeviceThread::post(std::function<void()> job) {
  std::packaged_task<void()> task(std::move(job));
  auto done = task.get_future().share();
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(task));
  lock.unlock();
  has_jobs_ = true;
  wake_.notify_one();
  return done;
}

void DeviceThread::wait_until_idle() {
  if (is_device_thread) return;  // A driver has called exit().
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return !is_working_ && jobs_.empty(); });
}

void DeviceThread::run(std::function<void()> job) {
  const auto done = post(std::move(job));
  spin_until([&] { return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }, patience);
  done.get();
}

}  // namespace offblas
