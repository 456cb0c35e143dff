// Choosing which parameters to try next, for one family in one precision.
#pragma once

#include <optional>
#include <random>
#include <set>

#include "database/family.hpp"

namespace offblas {

// Tries the seeds, then mostly small changes to the best so far, with a random leap now and then.
class Search {
 public:
  struct Outcome {
    Tuning tuning;
    double seconds;
    double rate;
  };

  Search(Family family, char precision, const Limits& limits, std::vector<Tuning> seeds);

  // One that fits the device and has not been proposed before. Nothing once none can be found.
  std::optional<Tuning> propose();

  // A candidate that failed is simply never recorded.
  void record(const Outcome& outcome);

  // The best of each variant, fastest first.
  std::vector<Outcome> winners() const;

 private:
  Tuning random_tuning(const std::string& variant);
  Tuning mutated(Tuning tuning);
  size_t below(size_t bound) { return random_() % bound; }

  Family family_;
  char precision_;
  Limits limits_;
  std::vector<Tuning> seeds_;
  std::set<Tuning> proposed_;
  std::vector<Outcome> outcomes_;  // Fastest first.
  std::mt19937_64 random_{1};
};

}  // namespace offblas
