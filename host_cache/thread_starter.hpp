// Starting threads in someone else's process.
#pragma once

#include <sched.h>

#include <chrono>

namespace offblas {

// A process lasts as long as any of its threads, so each of ours ends once it has had nothing to do for this
// long.
inline constexpr std::chrono::seconds idle_life_of_a_thread(2);

// Its threads are detached, have every signal blocked, and may run where the thread that made it could.
class ThreadStarter {
 public:
  ThreadStarter();

  // Throws std::system_error.
  void start(void* (*work)(void*), void* argument) const;

 private:
  cpu_set_t processors_{};
};

}  // namespace offblas
