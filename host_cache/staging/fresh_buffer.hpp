// A matrix that is being copied into memory that was never touched would take its page faults one by one.
#pragma once

#include "core/operation.hpp"

namespace offblas {

// Follows a series of copies up through such a buffer, and asks for huge pages, as NumPy does outside its
// linalg.
class FreshBuffer {
 public:
  // `copy` gathers a row of a matrix. Returns the pages that are now worth touching ahead of it, if any.
  Range pages_ahead_of(const Map& copy);

 private:
  void begin_series(Range target, Index matrix_bytes);

  Range series_;  // What it may fill.
  Index last_begin_ = 0;
  Range untouched_;
};

// Has the kernel supply them, and changes no byte.
void touch(Range pages);

}  // namespace offblas
