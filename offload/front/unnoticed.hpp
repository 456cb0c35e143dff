// Doing work of our own on one of the program's threads. Part of the front too, so libc is all that it may
// use.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>

#include "host_cache/thread_starter.hpp"

namespace offblas {

// While one exists the thread cannot be cancelled, and runs no signal handler: one that left by longjmp or
// exit would leave our locks held, or our threads writing to the memory of a call that is over. Afterwards
// errno and the floating-point environment are as they were.
class Unnoticed {
 public:
  Unnoticed() { begin(); }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed() { end(); }

  // The signals that the program had blocked.
  const sigset_t& programs_mask() const { return mask_; }

  // Runs `work` with the thread as the program had it. A handler may never return from there.
  auto suspended(auto&& work) {
    end();
    const auto result = work();
    errno = errno_;
    begin();
    return result;
  }

 private:
  void begin() {
    errno_ = errno;
    const sigset_t held = all_signals_but_faults();
    pthread_sigmask(SIG_BLOCK, &held, &mask_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    std::feholdexcept(&environment_);
  }

  void end() {
    std::fesetenv(&environment_);
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

  int errno_ = 0;
  int cancel_state_ = 0;
  sigset_t mask_{};
  std::fenv_t environment_{};
};

}  // namespace offblas
