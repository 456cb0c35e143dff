// A matrix that is being copied into memory that was never touched would take its page faults one by one.
#pragma once

#include "core/operation.hpp"

namespace offblas {

// Does so if the matrix is in such memory, as NumPy does outside its linalg. Returns the pages that it asked
// for.
Range ask_for_huge_pages(Range matrix, Index written_up_to);

// Follows a series of copies up through such a buffer. One that leaves wide gaps is left alone.
class FreshBuffer {
 public:
  // `copy` gathers a row of a matrix. Returns the pages that are now worth touching ahead of it, if any.
  Range pages_ahead_of(const Map& copy);

 private:
  Range written_;
  bool has_asked_ = false;
  Range untouched_;
};

// Has the kernel supply them, and changes no byte.
void touch(Range pages);

}  // namespace offblas
