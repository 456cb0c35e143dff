// Proving an entry unchanged before each use. In any doubt, the entry goes and the operand is uploaded.
#include <cstdio>
#include <numeric>

#include "host_cache/resident/residents.hpp"

namespace offblas {
namespace {

// A store to an armed page costs the program as much as a hit on this many pages saves it.
constexpr Index cost_of_change = 32;

// Scanning small pages takes 3 ms a GiB, four times what a kernel needs to read them. The helpers are
// woken for 0.2 ms of that or more.
constexpr double least_shared_scan = 64 << 20;

// What a proof earns towards the next look for unseen writers.
constexpr Index allowance_of_a_proof = 256;
constexpr Index bytes_uploaded_for_one = 16 << 10;

// The gaps between an operand's columns may be out of reach.
bool are_readable(const Ranges& parts) {
  return std::ranges::all_of(parts, [](Range part) { return bring_in(outer_pages(part)); });
}

Index total_bytes(const std::vector<Range>& ranges) {
  Index total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

}  // namespace

std::optional<std::vector<Range>> Residents::changes(Entry& entry, Range pages) {
  const auto bytes = static_cast<double>(pages.size());
  const Index wanted = entry.share_in_small_pages * bytes < least_shared_scan ? 1 : helpers_.threads() + 1;
  const Index share = round_up(divide_up(pages.size(), wanted), huge_page());
  std::vector<std::optional<std::vector<Range>>> parts(divide_up(pages.size(), share));
  std::vector<Index> small_page_bytes(parts.size());
  helpers_.share(std::ssize(parts), [&](Index part) {
    parts[part] = tracker_.changes(intersection(pages, Range{0, share}.shifted(pages.begin + part * share)),
                                   &small_page_bytes[part]);
  });
  entry.share_in_small_pages =
      static_cast<double>(std::reduce(small_page_bytes.begin(), small_page_bytes.end())) / bytes;
  std::vector<Range> all;
  for (const auto& part : parts) {
    if (!part) return {};
    all.insert(all.end(), part->begin(), part->end());
  }
  // A scan cannot tell whose tracking it reads, and the program may have its own on memory that has replaced
  // ours.
  if (!tracker_.watch(pages)) return {};
  return all;
}

// Returns the changed pages, or nothing if the entry has to go.
std::optional<Ranges> Residents::check(Entry& entry, const Pattern& operand, Channel& down) {
  if (entry.promise && !is_alive(entry)) return {};  // Before any look at memory that may have changed.
  const Replica& replica = entry.replica;
  const Range trusted = intersection(operand.extent(), entry.inner_pages());
  // Compared before the scan, which then explains every difference that a tracked write has made.
  std::vector<Index> differences;
  for (const Range& part : without({trusted}, entry.claims.doubts(operand))) {
    std::ranges::copy(options_.verifies ? replica.all_differences(part, operand, down)
                                        : replica.sampled_differences(part, operand),
                      std::back_inserter(differences));
  }
  auto changed = entry.promise ? Ranges() : changes(entry, outer_pages(trusted));
  if (!changed) return {};
  const auto is_explained = [&](Index address) {
    const auto next = std::ranges::upper_bound(*changed, address, {}, &Range::end);
    return next != changed->end() && next->begin <= address;
  };
  if (!std::ranges::all_of(differences, is_explained)) {
    ++counts_.mismatches;
    if (entry.promise) {
      std::fputs("offblas: an operand has changed although the program promised that it would not\n", stderr);
      options_.promises->distrust(replica.bytes());
      return {};
    }
    if (options_.verifies)
      std::fputs("offblas: a resident operand had changed unseen, so the cache is now off\n", stderr);
    give_up("an operand changed in a way that tracking does not see");
    return {};
  }
  entry.credit = std::min(entry.credit + trusted.size(), cost_of_change * entry.inner_pages().size()) -
                 cost_of_change * total_bytes(*changed);
  if (options_.keeps_changing) entry.credit = 0;
  if (entry.credit < 0) return {};
  return changed;
}

// A page that has been pinned for writing shows as written, once. So the guards apply whenever pages are
// armed, and until they can be afforded the pages stay as they are, to be uploaded at each use.
// Returns those pages, or nothing if the entry has to go.
std::optional<Ranges> Residents::rearm(Entry& entry, const Ranges& changed) {
  const bool looks = may_look(allowance_of_a_proof + total_bytes(changed) / bytes_uploaded_for_one);
  if (changed.empty()) return changed;
  entry.claims.withdraw(changed);
  for (const Range& pages : changed) entry.replica.forget_samples(pages);
  if (!looks) return changed;
  const MemoryMap map = read_memory_map();
  const auto arm = [&](Range pages) { return is_plain_memory(map, pages, 0) && tracker_.arm(pages); };
  if (!is_safe(map) || !std::ranges::all_of(changed, arm)) return {};
  return Ranges();
}

bool Residents::prove(const Pattern& operand, Channel& down) {
  const auto miss = [&] {
    ++counts_.misses;
    return false;
  };
  const Range extent = operand.extent();
  const auto entry = entry_with(extent);
  if (entry == entries_.end() || !entry->claims.has(operand)) return miss();
  const auto changed = entry->is_new ? Ranges() : check(*entry, operand, down);
  const auto unarmed = changed ? rearm(*entry, *changed) : changed;
  const Ranges doubts = unarmed ? entry->claims.doubts(operand) : Ranges();
  if (!unarmed || (!operand.is_solid() && !are_readable(doubts))) {
    forget(extent);
    return miss();
  }
  // The pages at its two ends hold other things too, so they are neither armed nor trusted.
  const Range armed = entry->inner_pages();
  const Ranges renewed = without(without(doubts, {{0, armed.begin}, {armed.end, INT64_MAX}}), *unarmed);
  for (const Range& part : doubts) entry->replica.mark_for_upload(part);
  for (const Range& part : renewed) entry->replica.sample(part, operand);
  ++(changed->empty() && renewed.empty() ? counts_.hits : counts_.misses);
  const std::lock_guard lock(mutex_);
  entry->claims.vouch(operand, renewed);
  entries_.splice(entries_.end(), entries_, entry);
  return true;
}

}  // namespace offblas
