// Starting threads in someone else's process.
#pragma once

#include <sched.h>

#include <chrono>
#include <csignal>

#include "driver/spin.hpp"

namespace offblas {

// A process lasts as long as any of its threads, so each of ours ends once it has had nothing to do for this
// long.
inline constexpr std::chrono::seconds idle_life_of_a_thread(2);

// What may be held back on a thread that touches the program's memory. A fault is the program's to handle,
// and the kernel ends a process that has blocked it.
inline sigset_t all_signals_but_faults() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&signals, fault);
  return signals;
}

// Finds, once, how much of every stack the program's thread-local data takes.
size_t thread_local_bytes();

// Its threads are detached, get no signal but their own faults, and may run where the thread that made it
// could.
class ThreadStarter {
 public:
  ThreadStarter();

  // Runs `(owner.*work)()`. Throws std::system_error.
  template <auto work, class Owner>
  void start(Owner& owner) const {
    const auto begin = [](void* object) -> void* {
      ask_for_short_time_slices();
      (static_cast<Owner*>(object)->*work)();
      return nullptr;
    };
    create(begin, &owner);
  }

 private:
  void create(void* (*work)(void*), void* argument) const;

  cpu_set_t processors_{};
};

}  // namespace offblas
