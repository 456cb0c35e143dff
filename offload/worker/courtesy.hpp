// Keeping off the cores while a program is using them. A low priority is not enough: the threads of a CPU
// BLAS wait for each other, so all of them stall while any other thread has a time slice.
#pragma once

#include <functional>

#include "driver/remote/protocol.hpp"

namespace offblas {

// While one exists, its thread may be halted wherever it is, for as long as a large call lasts.
class Courtesy {
 public:
  Courtesy();
  Courtesy(const Courtesy&) = delete;
  Courtesy& operator=(const Courtesy&) = delete;
  ~Courtesy();

 private:
  size_t place_;
};

// That the calling thread has spent halted.
double seconds_halted();

// Halts and releases those threads until `is_needed` gives false. A halted thread may hold any lock, so that
// must take none.
void watch_large_calls(Board& board, const std::function<bool()>& is_needed);

// Of those that the process may run on.
class IdleCores {
 public:
  // Whether there has been one of late.
  bool has_one();

 private:
  std::chrono::steady_clock::time_point last_look_;
  double idle_seconds_ = 0;
  bool had_one_ = false;
};

}  // namespace offblas
