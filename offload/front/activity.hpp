// The wall time during which a process is in calls, however many of its threads make them. It takes no lock,
// and all zeros are a fresh one. Part of the front, so libc is all that it may use.
#pragma once

#include <atomic>
#include <ctime>

#include "driver/handles.hpp"

namespace offblas {

inline Index nanoseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

class Activity {
 public:
  struct Entry {
    Index time;
    std::uint64_t call_time;
  };

  Entry enter(Index now) {
    const std::uint64_t before = calls_.fetch_add(step_at(now));
    if (count_in(before) == 0) busy_ -= now;
    return {now, call_time(before, now)};
  }

  // Returns the call's share of the wall time: its own, over the mean number of calls under way.
  Index leave(Entry entry, Index now) {
    const std::uint64_t before = calls_.fetch_sub(step_at(now));
    if (count_in(before) == 1) busy_ += now;
    const Index own = now - entry.time;
    const Index of_all = static_cast<Index>(call_time(before, now) - entry.call_time) >> count_bits;
    return of_all > own ? static_cast<Index>(static_cast<double>(own) * static_cast<double>(own) /
                                             static_cast<double>(of_all))
                        : own;
  }

  // With the calls that are under way.
  Index busy_nanoseconds(Index now) const {
    Index total = busy_;
    while (total < 0) total += now;
    return total;
  }

  // For the sum of several processes.
  void set_busy_nanoseconds(Index total) { busy_ = total; }

 private:
  static constexpr int count_bits = 14;

  static std::uint64_t count_in(std::uint64_t calls) { return calls & ((1U << count_bits) - 1); }
  static std::uint64_t step_at(Index now) { return 1 - (static_cast<std::uint64_t>(now) << count_bits); }

  // The time of all calls so far, above the bits of the count. It wraps round.
  static std::uint64_t call_time(std::uint64_t calls, Index now) {
    return calls - count_in(calls) * step_at(now);
  }

  // The count of calls under way, and above it the sum of all times of leaving, less those of entering.
  std::atomic<std::uint64_t> calls_ = 0;

  // Likewise, for spells with any call under way. So it is negative during one.
  std::atomic<Index> busy_ = 0;
};

}  // namespace offblas
