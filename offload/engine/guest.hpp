// The engine's time on one of the program's threads.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "offload/front/unnoticed.hpp"

namespace offblas {

class Guest {
 public:
  Guest() { current = this; }
  ~Guest() { current = outer_; }

  // Before anything long that writes to the program's memory: lets through the signals that have no handler,
  // so that Ctrl-C or SIGTERM still ends the program at once.
  static void admit_default_actions() {
    if (current == nullptr || std::exchange(current->has_admitted_, true)) return;
    sigset_t admitted;
    sigemptyset(&admitted);
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction action {};
      if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL &&
          sigismember(&current->unnoticed_.programs_mask(), number) == 0)
        sigaddset(&admitted, number);
    }
    pthread_sigmask(SIG_UNBLOCK, &admitted, nullptr);
  }

  // Naps until `is_over`, with the program's handlers free to run. Once one has, this call waits no more: it
  // is to end soon, since the likes of Python act on a signal only then. The caller holds no lock, and none
  // of our threads is at work for it. So a handler that leaves by longjmp costs only the memory of the frames
  // that it skips.
  static void wait_until(auto&& is_over) {
    Guest* guest = current;
    if (guest->was_interrupted_ || is_over()) return;
    current = guest->outer_;
    guest->was_interrupted_ = guest->unnoticed_.suspended([&] {
      constexpr timespec nap{0, 500'000};
      while (!is_over()) {
        // The library's function would be a cancellation point.
        if (syscall(SYS_nanosleep, &nap, nullptr) != 0) return true;
      }
      return false;
    });
    guest->has_admitted_ = false;
    current = guest;
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local Guest* current = nullptr;

  Unnoticed unnoticed_;
  Guest* outer_ = current;
  bool has_admitted_ = false;
  bool was_interrupted_ = false;
};

}  // namespace offblas
