// Waiting for work that goes on on one of our threads.
#pragma once

#include <chrono>
#include <future>

#include "offload/engine/guest.hpp"

namespace offblas {

inline constexpr double endless = std::numeric_limits<double>::infinity();

struct BackgroundJob {
  std::shared_future<void> end;
  std::chrono::steady_clock::time_point beginning = std::chrono::steady_clock::now();

  bool is_over() const { return end.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

  // For a job that may be writing to the caller's memory.
  void wait() const {
    if (end.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready) return;
    Guest::admit_default_actions();
    end.wait();
  }

  // For one that is not, and only from a Guest. Gives up at a signal, or when the job is `patience_seconds`
  // old. Waits so overlap and do not add up, however many calls meet a driver that is stuck.
  bool ends_within(double patience_seconds) const {
    Guest::wait_until([&] {
      return is_over() ||
             std::chrono::steady_clock::now() - beginning >= std::chrono::duration<double>(patience_seconds);
    });
    return is_over();
  }
};

}  // namespace offblas
