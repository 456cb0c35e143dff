// The price of residence is what a wrong guess would cost, and rises with each that there has been.
#include "host_cache/resident/reuse.hpp"

#include "host_cache/extent.hpp"

namespace offblas {
namespace {

constexpr Index fingerprint_words = 32;
constexpr double patience_after_a_change = 2;
constexpr double growth_of_patience = 4;
constexpr double most_patience = 1024;

// If the program rewrites armed memory, each page takes a fault: ten times what uploading it took.
double cost_of_admission(const Pattern& operand, double link_bytes_per_second) {
  constexpr double fault_seconds_per_byte = 0.33 / (1 << 30);
  constexpr double bookkeeping_seconds = 2e-3;
  return bookkeeping_seconds +
         (1 / link_bytes_per_second + fault_seconds_per_byte) * static_cast<double>(operand.extent().size());
}

std::uint64_t fingerprint_of(const Pattern& operand) {
  std::uint64_t hash = 0;
  const Range extent = operand.extent();
  for (Index number = 0; number < fingerprint_words; ++number) {
    const Range word = operand.first_word({sample_address(extent, number, fingerprint_words), extent.end});
    hash = std::rotl(hash * 0x100000001b3, 7) + value_of(word);
  }
  return hash | 1;  // Never that of a new sighting.
}

}  // namespace

Reuse::Sighting& Reuse::sighting(const Pattern& operand) {
  auto* found = std::ranges::find(sightings_, operand, &Sighting::operand);
  if (found == sightings_.end()) {
    found = std::ranges::min_element(sightings_, {}, &Sighting::last_use);
    *found = {operand};
  }
  found->last_use = ++uses_;
  return *found;
}

bool Reuse::repeats(const Pattern& operand) {
  const std::uint64_t fingerprint = fingerprint_of(operand);
  const std::lock_guard lock(mutex_);
  Sighting& seen = sighting(operand);
  if (seen.fingerprint == fingerprint) return true;
  if (seen.fingerprint != 0) seen.patience = std::max(seen.patience, patience_after_a_change);
  seen.fingerprint = fingerprint;
  seen.seconds_lost = 0;
  return false;
}

Reuse::Account Reuse::account(const Pattern& operand, double link_bytes_per_second) {
  const std::lock_guard lock(mutex_);
  const Sighting& seen = sighting(operand);
  return {seen.patience * cost_of_admission(operand, link_bytes_per_second), seen.seconds_lost};
}

void Reuse::charge(const Pattern& operand, double seconds) {
  const std::lock_guard lock(mutex_);
  sighting(operand).seconds_lost += seconds;
}

void Reuse::invest(const Pattern& operand, double link_bytes_per_second) {
  const std::lock_guard lock(mutex_);
  Sighting& seen = sighting(operand);
  seen.seconds_lost = 0;
  seen.debt_seconds = cost_of_admission(operand, link_bytes_per_second);
  seen.patience = std::min(seen.patience * growth_of_patience, most_patience);
}

void Reuse::repay(const Pattern& operand, double seconds) {
  const std::lock_guard lock(mutex_);
  Sighting& seen = sighting(operand);
  seen.debt_seconds -= seconds;
  if (seen.debt_seconds <= 0) seen.patience = 1;
}

}  // namespace offblas
