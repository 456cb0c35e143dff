// Noticing that an operand keeps coming back, and keeping its account.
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
    double price;         // What making it resident may cost, in seconds.
    double seconds_lost;  // Since it last changed.
  };

  // These two follow repeats(). The second says that the operand was not resident, which cost `seconds`.
  Account account(const Pattern& operand, double link_bytes_per_second);
  void charge(const Pattern& operand, double seconds);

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
