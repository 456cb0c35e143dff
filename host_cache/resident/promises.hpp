// The memory that the program has promised not to change.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "host_cache/extent.hpp"

namespace offblas {

// Safe from any thread. No number is used twice, since memory may change between one promise and the next.
class Promises {
 public:
  using Number = Index;

  void make(Range bytes) {
    const std::lock_guard lock(mutex_);
    open_[++last_] = bytes;
  }

  // Ends the latest for just these bytes. Returns whether there was one.
  bool end(Range bytes) {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::find_if(open_.rbegin(), open_.rend(), [&](const auto& each) { return each.second == bytes; });
    return found != open_.rend() && open_.erase(found->first) == 1;
  }

  // It has been broken, and so may any other for the same bytes have been.
  void distrust(Range bytes) {
    const std::lock_guard lock(mutex_);
    std::erase_if(open_, [&](const auto& each) { return meet(each.second, bytes); });
  }

  bool empty() const {
    const std::lock_guard lock(mutex_);
    return open_.empty();
  }

  bool is_open(Number number) const {
    const std::lock_guard lock(mutex_);
    return open_.contains(number);
  }

  // The earliest.
  std::optional<Number> covering(Range bytes) const {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find_if(open_, [&](const auto& each) { return covers(each.second, bytes); });
    return found != open_.end() ? std::optional(found->first) : std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Number, Range> open_;
  Number last_ = 0;
};

}  // namespace offblas
