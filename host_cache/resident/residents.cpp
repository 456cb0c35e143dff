// Admitting, proving and dropping entries. In any doubt, the entry goes and the operand is uploaded.
#include "host_cache/resident/residents.hpp"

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
constexpr Index huge_page = 2 << 20;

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

bool Residents::holds(Range operand) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return covers(entry.replica.bytes(), operand); });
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

// Blocks of one matrix that are used in turn would otherwise push each other out.
Range Residents::with_unchanged_neighbours(Range operand) const {
  Range bytes = operand;
  for (const Entry& entry : entries_) {
    const Range other = entry.replica.bytes();
    if (meet(other, operand) &&
        (entry.is_new || tracker_.changes(armed_pages(entry.replica)) == std::vector<Range>()))
      bytes = {std::min(bytes.begin, other.begin), std::max(bytes.end, other.end)};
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

void Residents::admit(Range operand, Index most_bytes, Index stack) {
  if (!is_usable()) return;
  const auto fits = [&](Range bytes) { return BufferPool::allotment(bytes.size()) <= most_bytes; };
  if (!fits(operand)) {
    counts_.obstacle = "an operand does not fit OFFBLAS_MEMORY beside the others";
    return;
  }
  Range bytes = with_unchanged_neighbours(operand);
  if (!fits(bytes)) bytes = operand;
  const Range pages = inner_pages(bytes);

  forget(bytes);
  const MemoryMap map = map_without_the_dead(pages);
  if (!is_safe(map)) return;
  if (!is_plain_memory(map, pages, stack)) {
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
                   first_credit * bytes.size()});
  Replica& replica = fresh.back().replica;
  counts_.resident_bytes += replica.device_bytes();
  std::unique_lock lock(mutex_);
  entries_.splice(entries_.end(), fresh);
  lock.unlock();
  // Armed first, so that a write during the upload shows.
  if (!watch(map, pages) || !tracker_.arm(pages)) {
    counts_.obstacle = "the kernel refused to track an operand";
    return forget(bytes);
  }
  replica.refresh(pages);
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

// A page that has been pinned for writing shows as written, once. So the guards apply whenever pages are
// armed.
void Residents::renew(Replica& replica, const std::vector<Range>& changed) {
  const MemoryMap map = read_memory_map();
  if (!is_safe(map)) return;
  for (const Range& pages : changed) {
    if (!is_plain_memory(map, pages, 0) || !tracker_.arm(pages)) return forget(replica.bytes());
    replica.refresh(pages);
  }
}

void Residents::prove(Range operand, const cl::CommandQueue& queue) {
  const auto found = entry_with(operand);
  if (found == entries_.end()) {
    ++counts_.misses;
    return;
  }
  std::unique_lock lock(mutex_);
  entries_.splice(entries_.end(), entries_, found);
  lock.unlock();
  Entry& entry = *found;
  Replica& replica = entry.replica;
  // The pages at its two ends hold other things too, so they are neither armed nor trusted.
  const Range armed = armed_pages(replica);
  replica.refresh(intersection(operand, {0, armed.begin}));
  replica.refresh(intersection(operand, {armed.end, INT64_MAX}));
  if (entry.is_new) {
    ++counts_.misses;
    return;
  }

  // Compared before the scan, which then explains every difference that a tracked write has made.
  const Range trusted = intersection(operand, armed);
  const auto differences =
      options_.verifies ? replica.all_differences(trusted, queue) : replica.sampled_differences(trusted);
  const auto changed = changes(entry, outer_pages(trusted));
  ++(changed && changed->empty() && differences.empty() ? counts_.hits : counts_.misses);
  if (!changed) return forget(operand);
  const auto is_explained = [&](Index address) {
    const auto next = std::ranges::upper_bound(*changed, address, {}, &Range::end);
    return next != changed->end() && next->begin <= address;
  };
  if (!std::ranges::all_of(differences, is_explained)) {
    ++counts_.mismatches;
    if (options_.verifies)
      std::fputs("offblas: a resident operand had changed unseen, so the cache is now off\n", stderr);
    return give_up("an operand changed in a way that tracking does not see");
  }
  entry.credit = std::min(entry.credit + operand.size(), cost_of_change * armed.size()) -
                 cost_of_change * total_bytes(*changed);
  if (options_.keeps_changing) entry.credit = 0;
  if (entry.credit < 0) return forget(operand);
  if (!changed->empty()) renew(replica, *changed);
}

bool Residents::is_safe(const MemoryMap& map) {
  const char* writer = unseen_writer(map);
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
  if (entries_.empty() || !is_safe(read_memory_map())) return;
  const Index before = device_bytes();
  drop_if([&](const Entry& entry) {
    const Range pages = armed_pages(entry.replica);
    return !tracker_.is_watched(pages.begin) || !tracker_.is_watched(pages.end - getpagesize());
  });
  if (device_bytes() < before) pool_.free_idle();
}

}  // namespace offblas
