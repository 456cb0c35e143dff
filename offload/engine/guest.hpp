// The engine's time on one of the program's threads.
#pragma once

#include <utility>

#include "offload/front/unnoticed.hpp"

namespace offblas {

class Guest {
 public:
  Guest() { current = this; }
  ~Guest() { current = outer_; }

  // Before anything long: lets through the signals that have no handler, so that Ctrl-C or SIGTERM still ends
  // the program at once.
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

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local Guest* current = nullptr;

  Unnoticed unnoticed_;
  Guest* outer_ = current;
  bool has_admitted_ = false;
};

}  // namespace offblas
