// Processes that compile programs into the kernel cache, from the outside.
#pragma once

#include "driver/remote/worker_process.hpp"

namespace offblas {

// Each starts the driver, which takes about as long as a program, and some hundred MiB of the device's
// memory.
inline constexpr int most_compilers = 8;

constexpr int compilers_for(int programs, int processors) {
  return std::min({(programs + 1) / 2, processors, most_compilers});
}

// Safe from any thread. They go on for up to a minute after this is destroyed, or the process ends.
class Compilers {
 public:
  // Throws std::system_error if no process can be started.
  Compilers(WorkerProcess::Orders orders, int processors);

  void ask_for(size_t program, Wish::Need need);
  Wish::Need need_of(size_t program) const { return board_.wishes.at(program).need; }

  // It may have failed to compile.
  bool has_done(size_t program) const { return board_.wishes.at(program).compiler == Wish::done; }

  // Returns at once for one that has not been asked for, and in any case once they have ended or seem stuck.
  void await(size_t program);

  void count_large_calls(int calls) { board_.large_calls = calls; }

 private:
  std::unique_ptr<WorkerProcess> foreman_;
  Board& board_;
};

}  // namespace offblas
