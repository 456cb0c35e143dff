// Admitting, proving and dropping entries. In any doubt, the entry goes and the operand is uploaded.
#include "host_cache/resident/residents.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <numeric>

#include "host_cache/extent.hpp"
#include "host_cache/resident/blind_spot.hpp"

namespace offblas {
namespace {

constexpr size_t most_entries = 64;

// A store to an armed page costs the program as much as a hit on this many pages saves it.
constexpr Index cost_of_change = 32;
constexpr Index first_credit = 4;

// Scanning small pages takes 3 ms a GiB, four times what a kernel needs to read them. The helpers are
// woken for 0.2 ms of that or more.
constexpr double least_shared_scan = 64 << 20;

// Looking for unseen writers takes a microsecond for each of the process's mappings and descriptors. So that
// a call costs the same however many there are, each proof and each sweep pays for looking at so many.
constexpr Index allowance_of_a_proof = 256;
constexpr Index allowance_of_a_sweep = 1024;
constexpr Index bytes_uploaded_for_one = 16 << 10;
constexpr Index most_allowance = 4096;

// The gaps between an operand's columns may be out of reach.
bool are_readable(const Ranges& parts) {
  constexpr int populate_for_reading = 22;  // Older headers lack MADV_POPULATE_READ.
  return std::ranges::all_of(parts, [](Range part) {
    const Range pages = outer_pages(part);
    return madvise(bytes_at(pages.begin), pages.size(), populate_for_reading) == 0;
  });
}

Index total_bytes(const std::vector<Range>& ranges) {
  Index total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

Range armed_pages(const Replica& replica) { return inner_pages(replica.bytes()); }

}  // namespace

Residents::Residents(BufferPool& pool, CopyPool& helpers, CacheCounts& counts, Options options)
    : pool_(pool), helpers_(helpers), counts_(counts), options_(options), usable_(options.enabled) {
  if (usable_ && tracker_.obstacle() != nullptr) give_up(tracker_.obstacle());
}

// The mappings may have grown or been replaced, so they are looked up again. Those that another entry needs
// stay watched.
void Residents::stop_tracking(const Entries& dropped) const noexcept try {
  const MemoryMap map = read_memory_map();
  for (const Entry& entry : dropped) {
    for (const Mapping& mapping : mappings_over(map, entry.mappings)) {
      // Watching again fails only if it is the program that watches.
      if (!tracker_.is_watched(mapping.bytes.begin) || !tracker_.watch(mapping.bytes)) continue;
      const Range pages = intersection(armed_pages(entry.replica), mapping.bytes);
      if (!pages.empty()) tracker_.disarm(pages);
      const auto needs_it = [&](const Entry& other) {
        return meet(armed_pages(other.replica), mapping.bytes);
      };
      if (std::ranges::none_of(entries_, needs_it)) tracker_.unwatch(mapping.bytes);
    }
  }
} catch (const std::bad_alloc&) {
  // The pages stay armed, which costs the program a fault on each.
}

void Residents::drop_if(auto&& condition) noexcept {
  Entries dropped;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (!condition(*entry)) continue;
    counts_.resident_bytes -= entry->replica.device_bytes();
    const std::lock_guard lock(mutex_);
    dropped.splice(dropped.end(), entries_, entry);
  }
  if (!dropped.empty()) stop_tracking(dropped);
}

bool Residents::holds(const Pattern& operand) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.claims.has(operand); });
}

Residents::Entries::iterator Residents::entry_with(Range operand) {
  return std::ranges::find_if(entries_,
                              [&](const Entry& entry) { return covers(entry.replica.bytes(), operand); });
}

const Replica* Residents::find(const View& view) {
  const Range operand = extent_of(view);
  const auto entry = entry_with(operand);
  const bool serves = entry != entries_.end() &&
                      (operand.begin - entry->replica.bytes().begin) % size_of(view.element()) == 0;
  return serves ? &entry->replica : nullptr;
}

std::vector<Piece> Residents::take_uploads(Index chunk_bytes) {
  std::vector<Piece> pieces;
  for (Entry& entry : entries_) {
    std::ranges::copy(entry.replica.take_uploads(chunk_bytes), std::back_inserter(pieces));
    entry.is_new = false;
  }
  return pieces;
}

bool Residents::is_alive(const Entry& entry) const {
  const Range pages = armed_pages(entry.replica);
  return tracker_.is_watched(pages.begin) && tracker_.is_watched(pages.end - getpagesize());
}

// Blocks of one matrix that are used in turn would otherwise push each other out. The bound keeps the entry
// of a sliding window from growing.
Range Residents::with_neighbours(Range operand) const {
  Range bytes = operand;
  for (const Entry& entry : entries_) {
    const Range other = entry.replica.bytes();
    const Range joined{std::min(bytes.begin, other.begin), std::max(bytes.end, other.end)};
    if (meet(other, operand) && joined.size() <= 2 * operand.size()) bytes = joined;
  }
  return bytes;
}

// An entry in a mapping that is not watched has lost its memory. It must go before the mapping is watched
// again, and passes for its own. Dropping an entry can merge mappings.
MemoryMap Residents::map_without_the_dead(Range pages) {
  while (true) {
    const size_t before = entries_.size();
    MemoryMap map = read_memory_map();
    for (const Mapping& mapping : mappings_over(map, pages)) {
      if (tracker_.is_watched(mapping.bytes.begin)) continue;
      drop_if([&](const Entry& entry) { return meet(armed_pages(entry.replica), mapping.bytes); });
    }
    if (entries_.size() == before) return map;
  }
}

// Whole mappings are watched: the program could not grow one by mremap after we had split it.
bool Residents::watch(const MemoryMap& map, Range pages) {
  return std::ranges::all_of(mappings_over(map, pages),
                             [&](const Mapping& mapping) { return tracker_.watch(mapping.bytes); });
}

void Residents::admit(const Pattern& operand, Index most_bytes, Index stack) {
  if (!is_usable()) return;
  if (const auto entry = entry_with(operand.extent()); entry != entries_.end() && is_alive(*entry)) {
    const std::lock_guard lock(mutex_);
    return entry->claims.add(operand);
  }
  const auto fits = [&](Range bytes) { return BufferPool::allotment(bytes.size()) <= most_bytes; };
  if (!fits(operand.extent())) {
    counts_.obstacle = "an operand does not fit OFFBLAS_MEMORY beside the others";
    return;
  }
  Range bytes = with_neighbours(operand.extent());
  if (!fits(bytes)) bytes = operand.extent();
  Claims claims;
  for (const Entry& entry : entries_) {
    if (covers(bytes, entry.replica.bytes())) claims.add_those_of(entry.claims);
  }
  claims.add(operand);
  const Range pages = inner_pages(bytes);

  forget(bytes);
  const MemoryMap map = map_without_the_dead(pages);
  if (!is_safe(map)) return;
  allowance_ = std::max(allowance_, most_allowance / 2);  // An admission has paid for its own look.
  if (!is_plain_memory(map, pages, stack)) {
    if (bytes != operand.extent())
      return admit(operand, most_bytes, stack);  // It may be a neighbour's doing.
    counts_.obstacle = "an operand is in a mapped file, in shared memory or on a stack";
    return;
  }
  if (entries_.size() >= most_entries ||
      device_bytes() + BufferPool::allotment(bytes.size()) > pool_.capacity()) {
    if (evict_oldest()) admit(operand, most_bytes, stack);
    return;
  }
  const auto mappings = mappings_over(map, pages);
  Entries fresh;
  fresh.push_back({Replica(bytes, pool_),
                   {mappings.front().bytes.begin, mappings.back().bytes.end},
                   first_credit * bytes.size(),
                   std::move(claims)});
  counts_.resident_bytes += fresh.back().replica.device_bytes();
  std::unique_lock lock(mutex_);
  entries_.splice(entries_.end(), fresh);
  lock.unlock();
  // Armed first, so that a write during the upload shows.
  if (!watch(map, pages) || !tracker_.arm(pages)) {
    counts_.obstacle = "the kernel refused to track an operand";
    forget(bytes);
  }
}

std::optional<std::vector<Range>> Residents::changes(Entry& entry, Range pages) {
  const auto bytes = static_cast<double>(pages.size());
  const Index wanted = entry.share_in_small_pages * bytes < least_shared_scan ? 1 : helpers_.threads() + 1;
  const Index share = round_up(divide_up(pages.size(), wanted), huge_page);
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
  const Replica& replica = entry.replica;
  const Range trusted = intersection(operand.extent(), armed_pages(replica));
  // Compared before the scan, which then explains every difference that a tracked write has made.
  std::vector<Index> differences;
  for (const Range& part : without({trusted}, entry.claims.doubts(operand))) {
    std::ranges::copy(options_.verifies ? replica.all_differences(part, operand, down)
                                        : replica.sampled_differences(part, operand),
                      std::back_inserter(differences));
  }
  auto changed = changes(entry, outer_pages(trusted));
  if (!changed) return {};
  const auto is_explained = [&](Index address) {
    const auto next = std::ranges::upper_bound(*changed, address, {}, &Range::end);
    return next != changed->end() && next->begin <= address;
  };
  if (!std::ranges::all_of(differences, is_explained)) {
    ++counts_.mismatches;
    if (options_.verifies)
      std::fputs("offblas: a resident operand had changed unseen, so the cache is now off\n", stderr);
    give_up("an operand changed in a way that tracking does not see");
    return {};
  }
  entry.credit = std::min(entry.credit + trusted.size(), cost_of_change * armed_pages(replica).size()) -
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
  const Range armed = armed_pages(entry->replica);
  const Ranges renewed = without(without(doubts, {{0, armed.begin}, {armed.end, INT64_MAX}}), *unarmed);
  for (const Range& part : doubts) entry->replica.mark_for_upload(part);
  for (const Range& part : renewed) entry->replica.sample(part, operand);
  ++(changed->empty() && renewed.empty() ? counts_.hits : counts_.misses);
  const std::lock_guard lock(mutex_);
  entry->claims.vouch(operand, renewed);
  entries_.splice(entries_.end(), entries_, entry);
  return true;
}

bool Residents::may_look(Index earned) {
  allowance_ = std::min(allowance_ + earned, most_allowance);
  return allowance_ > 0;
}

bool Residents::is_safe(const MemoryMap& map) {
  const auto descriptors = open_descriptors();
  allowance_ -= std::ssize(map) + std::ssize(descriptors);
  const char* writer = unseen_writer(map, descriptors);
  if (writer != nullptr) give_up(writer);
  return writer == nullptr;
}

void Residents::give_up(const char* reason) {
  counts_.obstacle = reason;
  usable_ = false;
  clear();
}

void Residents::forget(Range bytes) {
  drop_if([&](const Entry& entry) { return meet(entry.replica.bytes(), bytes); });
}

bool Residents::evict_oldest() {
  if (entries_.empty()) return false;
  forget(entries_.front().replica.bytes());
  return true;
}

void Residents::sweep() {
  if (entries_.empty() || (may_look(allowance_of_a_sweep) && !is_safe(read_memory_map()))) return;
  const Index before = device_bytes();
  drop_if([&](const Entry& entry) { return !is_alive(entry); });
  if (device_bytes() < before) pool_.free_idle();
}

}  // namespace offblas
