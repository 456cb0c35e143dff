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

  // Waits until the job is over, or is `patience_seconds` old. Waits so overlap and do not add up, however
  // many calls meet a driver that is stuck.
  bool is_over(double patience_seconds) const {
    constexpr double a_year = 3e7;
    const auto limit = beginning + std::chrono::duration<double>(std::min(patience_seconds, a_year));
    const decltype(limit) soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    if (end.wait_until(std::min(limit, soon)) == std::future_status::ready) return true;
    if (limit <= soon) return false;
    Guest::admit_default_actions();
    return end.wait_until(limit) == std::future_status::ready;
  }
};

}  // namespace offblas
