// Doing work of our own on one of the program's threads. Part of the front too, so libc is all that it may
// use.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>
#include <csignal>

namespace offblas {

// While one exists the thread cannot be cancelled, and runs no signal handler: one that left by longjmp or
// exit would leave our locks held, or our threads writing to the memory of a call that is over. Afterwards
// errno and the floating-point environment are as they were.
class Unnoticed {
 public:
  Unnoticed() {
    sigset_t held;
    sigfillset(&held);
    // A fault in a call is the program's to handle, and the kernel ends a process that has blocked it.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
    pthread_sigmask(SIG_BLOCK, &held, &mask_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    std::feholdexcept(&environment_);
  }

  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;

  ~Unnoticed() {
    std::fesetenv(&environment_);
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

  // The signals that the program had blocked.
  const sigset_t& programs_mask() const { return mask_; }

 private:
  int errno_ = errno;
  int cancel_state_ = 0;
  sigset_t mask_{};
  std::fenv_t environment_{};
};

}  // namespace offblas
