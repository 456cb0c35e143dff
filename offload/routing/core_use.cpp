// The process's CPU time, against the time that its cores had.
#include "offload/routing/core_use.hpp"

#include <ctime>

#include "host_cache/host_limits.hpp"

namespace offblas {

// The time of running threads is only brought up to date at the kernel's ticks.
constexpr double least_stretch_seconds = 0.1;
constexpr double full_share = 0.75;

CoreUse::Reading CoreUse::read_own() {
  return {static_cast<double>(std::clock()) / CLOCKS_PER_SEC, allowed_processors()};
}

bool CoreUse::is_full(Clock::time_point now, Reading (*read)()) {
  const std::lock_guard lock(mutex_);
  const double stretch = std::chrono::duration<double>(now - last_time_).count();
  if (stretch < least_stretch_seconds) return was_full_;
  const Reading reading = read();
  was_full_ =
      reading.cpu_seconds - last_cpu_seconds_ > full_share * std::min(reading.cores, quota_) * stretch;
  last_time_ = now;
  last_cpu_seconds_ = reading.cpu_seconds;
  return was_full_;
}

}  // namespace offblas
