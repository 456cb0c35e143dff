// Holding back the forks of other threads. Part of the front, so libc is all that it may use.
#pragma once

#include <pthread.h>

#include <atomic>
#include <ctime>

namespace offblas {

// A lock that forks wait for. A fork waits only so long, since it may hold a lock that the work needs.
class ForkBarrier {
 public:
  void lock() {
    pthread_mutex_lock(&mutex_);
    worker_ = pthread_self();
  }

  void unlock() {
    worker_ = pthread_t{};
    pthread_mutex_unlock(&mutex_);
  }

  void before_fork() {
    constexpr int most_seconds = 5;
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += most_seconds;
    if (worker_ != pthread_self() && pthread_mutex_timedlock(&mutex_, &deadline) == 0)
      forker_ = pthread_self();
  }

  void after_fork() {
    if (forker_ != pthread_self()) return;
    forker_ = pthread_t{};
    pthread_mutex_unlock(&mutex_);
  }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  std::atomic<pthread_t> worker_{};  // Who holds the mutex, and what for.
  std::atomic<pthread_t> forker_{};
};

}  // namespace offblas
