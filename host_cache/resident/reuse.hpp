// Noticing that an operand keeps coming back, and judging when to make it resident.
#pragma once

#include <array>
#include <mutex>

#include "host_cache/resident/pattern.hpp"

namespace offblas {

// Safe from any thread. What it says is a guess that only ever costs time: it looks at a few words of an
// operand, which is enough to tell a matrix that is reused from one that is rewritten.
class Reuse {
 public:
  // Notes a use. Returns whether the operand looks as it did at the last one.
  bool repeats(const Pattern& operand);

  struct Account {
    double seconds_lost;  // Since it last changed.
    bool is_due;          // That is more than making it resident may cost.
  };

  // After repeats(): the operand was not resident, which cost the call `seconds`.
  Account charge(const Pattern& operand, double seconds, double link_bytes_per_second);

  // It is being made resident. Unless that repays its cost, the next attempt needs much more evidence.
  void invest(const Pattern& operand, double link_bytes_per_second);
  void repay(const Pattern& operand, double seconds);

 private:
  struct Sighting {
    Pattern operand;
    std::uint64_t fingerprint = 0;
    Index last_use = 0;
    double seconds_lost = 0;
    double debt_seconds = 0;
    double patience = 1;
  };

  Sighting& sighting(const Pattern& operand);

  std::mutex mutex_;
  std::array<Sighting, 128> sightings_;
  Index uses_ = 0;
};

}  // namespace offblas
