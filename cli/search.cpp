// A small evolutionary search. Each variant has its own line of descent, so a late starter can still win.
#include "cli/search.hpp"

#include <algorithm>

namespace offblas {

Search::Search(Family family, char precision, const Limits& limits, std::vector<Tuning> seeds)
    : family_(family), precision_(precision), limits_(limits), seeds_(std::move(seeds)) {
  std::ranges::reverse(seeds_);
}

Tuning Search::random_tuning(const std::string& variant) {
  Tuning tuning{variant, {}};
  for (const auto& [name, values] : variants_of(family_).at(variant))
    tuning.parameters[name] = values[below(values.size())];
  return tuning;
}

// Parameters go together, as a tile does with its register block, so several may move at once.
Tuning Search::mutated(Tuning tuning) {
  const ParameterSpace& space = variants_of(family_).at(tuning.variant);
  for (size_t changes = 1 + below(3); changes > 0; --changes) {
    const auto& [name, values] = *std::next(space.begin(), static_cast<std::ptrdiff_t>(below(space.size())));
    const std::ptrdiff_t step = (below(2) == 0 ? -1 : 1) * (below(3) == 0 ? 2 : 1);
    const std::ptrdiff_t place = std::ranges::find(values, tuning[name]) - values.begin();
    tuning.parameters[name] = values[std::clamp(place + step, std::ptrdiff_t{0}, std::ssize(values) - 1)];
  }
  return tuning;
}

std::optional<Tuning> Search::propose() {
  const auto& variants = variants_of(family_);
  // The variant is drawn once for many attempts, or the one with fewer constraints would nearly always win.
  for (int round = 0; round < 20; ++round) {
    const bool favourite = !outcomes_.empty() && below(3) == 0;
    const std::string& variant =
        favourite ? outcomes_.front().tuning.variant
                  : std::next(variants.begin(), static_cast<std::ptrdiff_t>(below(variants.size())))->first;
    std::vector<Tuning> parents;
    for (const Outcome& outcome : outcomes_) {
      if (outcome.tuning.variant == variant && parents.size() < 3) parents.push_back(outcome.tuning);
    }
    const bool leaps = parents.empty() || below(10) == 0;
    for (int attempt = 0; attempt < 200; ++attempt) {
      Tuning next;
      if (seeds_.empty()) {
        next = leaps ? random_tuning(variant) : mutated(parents[below(1 + below(parents.size()))]);
      } else {
        next = seeds_.back();
        seeds_.pop_back();
      }
      if (fits(family_, precision_, next, limits_) && proposed_.insert(next).second) return next;
    }
  }
  return {};
}

void Search::record(const Outcome& outcome) {
  outcomes_.insert(std::ranges::upper_bound(outcomes_, outcome.seconds, {}, &Outcome::seconds), outcome);
}

std::vector<Search::Outcome> Search::winners() const {
  std::vector<Outcome> best;
  std::set<std::string> seen;
  std::ranges::copy_if(outcomes_, std::back_inserter(best),
                       [&](const Outcome& outcome) { return seen.insert(outcome.tuning.variant).second; });
  return best;
}

}  // namespace offblas
