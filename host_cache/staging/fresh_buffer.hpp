// A matrix that is being copied into memory that was never touched would take its page faults one by one.
#pragma once

#include "core/operation.hpp"

namespace offblas {

// Does so if the matrix is in such memory, as NumPy does for its own arrays. Returns the pages that it asked
// for.
Range ask_for_huge_pages(Range matrix);

// Has the kernel supply them, and changes no byte.
void touch(Range pages);

}  // namespace offblas
