// What the cache adds to the report. The front reads it, so libc is all that it may use.
#pragma once

#include <atomic>

#include "core/element.hpp"

namespace offblas {

struct CacheCounts {
  std::atomic<Index> hits = 0;
  std::atomic<Index> misses = 0;
  std::atomic<Index> mismatches = 0;
  std::atomic<Index> resident_bytes = 0;
  std::atomic<const char*> obstacle = nullptr;  // The last reason that an operand could not stay.
};

}  // namespace offblas
