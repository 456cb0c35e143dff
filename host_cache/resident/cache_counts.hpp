// What the cache adds to the report. The front and other processes read it, so it holds no pointer.
#pragma once

#include <array>
#include <atomic>
#include <cstring>

#include "core/element.hpp"

namespace offblas {

// Text that is cut to fit, and always ends.
template <size_t most_letters>
class Words {
 public:
  Words& operator=(const char* text) {
    std::strncpy(letters_.data(), text != nullptr ? text : "", most_letters);
    return *this;
  }

  // Null if there are none.
  const char* text() const { return letters_[0] != '\0' ? letters_.data() : nullptr; }

 private:
  std::array<char, most_letters + 1> letters_{};
};

struct CacheCounts {
  std::atomic<Index> hits = 0;
  std::atomic<Index> misses = 0;
  std::atomic<Index> mismatches = 0;
  std::atomic<Index> resident_bytes = 0;
  Words<127> obstacle;  // The last reason that an operand could not stay.
};

}  // namespace offblas
