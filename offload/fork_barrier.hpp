// Holding back the forks of other threads. Part of the front too, so libc is all that it may use.
#pragma once

#include <pthread.h>

#include <atomic>
#include <ctime>

namespace offblas {

// A child that is forked while libraries are being loaded, or libc's list of exit handlers is changed,
// inherits that half done, and crashes or hangs. A fork waits only so long, since it may hold a lock that the
// work needs. Each `Work` has a barrier of its own.
template <class Work>
class ForkBarrier {
 public:
  ForkBarrier() {
    pthread_once(&once, [] { pthread_atfork(before_fork, after_fork, after_fork); });
    pthread_mutex_lock(&mutex);
    worker = pthread_self();
  }

  ~ForkBarrier() {
    worker = pthread_t{};
    pthread_mutex_unlock(&mutex);
  }

  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;

 private:
  static void before_fork() {
    constexpr int most_seconds = 5;
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += most_seconds;
    if (worker != pthread_self() && pthread_mutex_timedlock(&mutex, &deadline) == 0) forker = pthread_self();
  }

  static void after_fork() {
    if (forker != pthread_self()) return;
    forker = pthread_t{};
    pthread_mutex_unlock(&mutex);
  }

  static inline pthread_once_t once = PTHREAD_ONCE_INIT;
  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static inline std::atomic<pthread_t> worker{};  // Who holds the mutex, and what for.
  static inline std::atomic<pthread_t> forker{};
};

}  // namespace offblas
