// A value that another process can sleep on.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <optional>

namespace offblas {

template <class T>
struct Futex : std::atomic<T> {
  static_assert(sizeof(T) == sizeof(int));

  using std::atomic<T>::operator=;

  void announce(T value) {
    this->store(value);
    wake_all();
  }

  void wake_all() { syscall(SYS_futex, this, FUTEX_WAKE, INT_MAX); }

  // It may return early.
  void sleep_while(T value, std::optional<std::chrono::nanoseconds> longest = {}) const {
    constexpr long per_second = 1'000'000'000;
    const long nanoseconds = longest ? longest->count() : 0;
    const timespec limit{nanoseconds / per_second, nanoseconds % per_second};
    syscall(SYS_futex, this, FUTEX_WAIT, static_cast<int>(value), longest ? &limit : nullptr);
  }
};

}  // namespace offblas
