// Copying between the program's memory and a piece's place in pinned memory.
#pragma once

#include "host_cache/staging/image.hpp"

namespace offblas {

// `elements` counts through the piece line by line.
void copy_staged(const Piece& piece, std::byte* staged, Direction direction, Range elements);

}  // namespace offblas
