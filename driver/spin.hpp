// Waiting for something that is likely to come sooner than a thread can sleep and wake.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <thread>

namespace offblas {

// From Linux 6.12, the calling thread then takes its core at once from one that a CPU BLAS has left spinning,
// and loses less by a yield. Its share of the time is the same.
inline void ask_for_short_time_slices() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice, priority;
    std::uint64_t slice_nanoseconds, deadline, period;
  } attributes{};  // Older headers lack sched_attr.
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.slice_nanoseconds = 100'000;  // The least.
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

// Until when this thread does not spin. The other models of thread-local storage would allocate.
[[gnu::tls_model("initial-exec")]] inline thread_local std::chrono::steady_clock::time_point crowded_until;

// Returns whether `condition` came true within `patience`; if not, the caller should sleep. Where others want
// the processor, each yield gives them a whole time slice, and a sleeper is served much sooner. So a thread
// that has lost one does not spin for a while.
bool spin_until(auto&& condition, std::chrono::microseconds patience) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds lost_slice(1);
  Clock::time_point now = Clock::now();
  for (const auto give_up = now + patience; !condition();) {
    if (now >= give_up || now < crowded_until) return false;
    const auto before = now;
    std::this_thread::yield();
    now = Clock::now();
    if (now - before > lost_slice) crowded_until = now + 20 * (now - before);
  }
  return true;
}

// Calls `step` until `done`. It returns whether it got anywhere, and is called less often while it does not.
void poll_until(auto&& done, auto&& step) {
  while (!done()) {
    if (spin_until(step, std::chrono::milliseconds(2))) continue;
    while (!step()) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

}  // namespace offblas
