// Waiting for work that goes on behind the program's calls.
#pragma once

#include <chrono>
#include <cmath>
#include <future>

namespace offblas {

struct BackgroundJob {
  std::shared_future<void> end;
  std::chrono::steady_clock::time_point beginning = std::chrono::steady_clock::now();

  // Waits until the job is over, or is `patience_seconds` old. Waits so overlap and do not add up, however
  // many calls meet a driver that is stuck.
  bool is_over(double patience_seconds) const {
    if (!end.valid()) return false;
    if (std::isinf(patience_seconds)) return end.wait(), true;
    return end.wait_until(beginning + std::chrono::duration<double>(patience_seconds)) ==
           std::future_status::ready;
  }
};

}  // namespace offblas
