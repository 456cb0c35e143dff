// Host memory for a matrix, as NumPy allocates it: on huge pages if it fills one and the system offers them.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "host_cache/extent.hpp"

namespace offblas {

using LargeBlock = std::unique_ptr<std::byte, void (*)(void*)>;

// Throws std::bad_alloc.
inline LargeBlock allocate_large_block(Index bytes) {
  const bool is_huge = bytes >= huge_page();
  const Index alignment = is_huge ? huge_page() : 256;
  const Index rounded = round_up(bytes, alignment);
  LargeBlock block(static_cast<std::byte*>(std::aligned_alloc(alignment, rounded)), std::free);
  if (block == nullptr) throw std::bad_alloc();
  if (is_huge) madvise(block.get(), rounded, MADV_HUGEPAGE);
  return block;
}

}  // namespace offblas
