// Each admitted operand has a claim. It serves every operand whose bytes are among its own.
#include "host_cache/resident/claims.hpp"

namespace offblas {
namespace {

constexpr size_t most_claims = 64;

bool has_all_of(const Pattern& outer, const Pattern& inner) {
  return covers(outer.extent(), inner.extent()) && outer.includes(inner);
}

}  // namespace

Ranges without(const Ranges& ranges, const Ranges& holes) {
  Ranges rest;
  auto hole = holes.begin();
  for (Range range : ranges) {
    for (; hole != holes.end() && hole->begin < range.end; ++hole) {
      if (hole->begin > range.begin) rest.push_back({range.begin, hole->begin});
      range.begin = std::max(range.begin, hole->end);
      if (hole->end > range.end) break;  // It may reach into the next.
    }
    if (!range.empty()) rest.push_back(range);
  }
  return rest;
}

bool Claims::has(const Pattern& operand) const {
  return std::ranges::any_of(claims_, [&](const Claim& claim) { return has_all_of(claim.operand, operand); });
}

void Claims::add(const Pattern& operand) {
  if (std::ranges::count(claims_, operand, &Claim::operand) > 0) return;
  claims_.push_back({operand});
  if (claims_.size() > most_claims) claims_.pop_front();
}

void Claims::add_those_of(const Claims& others) {
  for (const Claim& claim : others.claims_) add(claim.operand);
}

Ranges Claims::doubts(const Pattern& operand) const {
  Ranges rest{operand.extent()};
  for (const Claim& claim : claims_) {
    if (claim.operand.includes(operand)) rest = without(rest, claim.vouched);
  }
  return rest;
}

void Claims::vouch(const Pattern& operand, const Ranges& parts) {
  const auto widest =
      std::ranges::find_if(claims_, [&](const Claim& claim) { return has_all_of(claim.operand, operand); });
  const bool is_alike = operand.includes(widest->operand);
  claims_.splice(claims_.end(), claims_, widest);
  if (parts.empty()) return;
  if (!is_alike) add(operand);
  for (Claim& claim : claims_) {
    if (!operand.includes(claim.operand)) continue;
    const Ranges all{claim.operand.extent()};
    claim.vouched = without(all, without(without(all, claim.vouched), parts));
  }
}

void Claims::withdraw(const Ranges& pages) {
  for (Claim& claim : claims_) claim.vouched = without(claim.vouched, pages);
}

}  // namespace offblas
