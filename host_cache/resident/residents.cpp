// Admitting and dropping entries.
#include "host_cache/resident/residents.hpp"

#include "host_cache/extent.hpp"
#include "host_cache/resident/blind_spot.hpp"

namespace offblas {
namespace {

constexpr size_t most_entries = 64;

// Of a new entry, in its own sizes.
constexpr Index first_credit = 4;

// Looking for unseen writers takes a microsecond for each of the process's mappings and descriptors. So that
// a call costs the same however many there are, each proof and each sweep pays for looking at so many.
constexpr Index allowance_of_a_sweep = 1024;
constexpr Index most_allowance = 4096;

}  // namespace

Residents::Residents(BufferPool& pool, CopyPool& helpers, CacheCounts& counts, Options options)
    : pool_(pool),
      helpers_(helpers),
      counts_(counts),
      options_(options),
      tracks_writes_(options.tracks_writes) {
  if (tracks_writes_ && tracker_.obstacle() != nullptr) give_up(tracker_.obstacle());
}

// The mappings may have grown or been replaced, so they are looked up again. Those that another entry needs
// stay watched.
void Residents::stop_tracking(const Entries& dropped) const noexcept try {
  const MemoryMap map = read_memory_map();
  for (const Entry& entry : dropped) {
    for (const Mapping& mapping : mappings_over(map, entry.mappings)) {
      // Watching again fails only if it is the program that watches.
      if (!tracker_.is_watched(mapping.bytes.begin) || !tracker_.watch(mapping.bytes)) continue;
      const Range pages = intersection(entry.inner_pages(), mapping.bytes);
      if (!pages.empty()) tracker_.disarm(pages);
      const auto needs_it = [&](const Entry& other) {
        return !other.promise && meet(other.inner_pages(), mapping.bytes);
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

std::optional<Promises::Number> Residents::promise_for(Range bytes) const {
  return options_.promises != nullptr ? options_.promises->covering(bytes) : std::nullopt;
}

bool Residents::is_alive(const Entry& entry) const {
  if (entry.promise) return options_.promises->is_open(*entry.promise);
  const Range pages = entry.inner_pages();
  return tracker_.is_watched(pages.begin) && tracker_.is_watched(pages.end - getpagesize());
}

// Blocks of one matrix that are used in turn would otherwise push each other out. The bound keeps the entry
// of a sliding window from growing.
Range Residents::with_neighbours(Range operand) const {
  Range bytes = operand;
  for (const Entry& entry : entries_) {
    const Range other = entry.replica.bytes();
    const Range joined{std::min(bytes.begin, other.begin), std::max(bytes.end, other.end)};
    if (meet(other, operand) && joined.size() <= 2 * operand.size() && is_alive(entry)) bytes = joined;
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
      drop_if([&](const Entry& entry) { return !entry.promise && meet(entry.inner_pages(), mapping.bytes); });
    }
    if (entries_.size() == before) return map;
  }
}

// Whole mappings are watched: the program could not grow one by mremap after we had split it.
bool Residents::watch(const MemoryMap& map, Range pages) {
  return std::ranges::all_of(mappings_over(map, pages),
                             [&](const Mapping& mapping) { return tracker_.watch(mapping.bytes); });
}

void Residents::insert(Entry entry) {
  Entries fresh;
  fresh.push_back(std::move(entry));
  counts_.resident_bytes += fresh.back().replica.device_bytes();
  const std::lock_guard lock(mutex_);
  entries_.splice(entries_.end(), fresh);
}

void Residents::admit(const Pattern& operand, Index most_bytes, Index stack) {
  const auto promise = promise_for(operand.extent());
  if (!promise && !tracks_writes_) return;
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
  if (!fits(bytes) || promise_for(bytes) != promise) bytes = operand.extent();
  Claims claims;
  for (const Entry& entry : entries_) {
    if (covers(bytes, entry.replica.bytes())) claims.add_those_of(entry.claims);
  }
  claims.add(operand);
  const Range pages = inner_pages(bytes);

  forget(bytes);
  const MemoryMap map = promise ? MemoryMap() : map_without_the_dead(pages);
  if (!promise && !is_safe(map)) return;
  allowance_ = std::max(allowance_, most_allowance / 2);  // An admission has paid for its own look.
  if (!promise && !is_plain_memory(map, pages, stack)) {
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
  if (promise) return insert({Replica(bytes, pool_), {}, 0, std::move(claims), promise});
  const auto mappings = mappings_over(map, pages);
  insert({Replica(bytes, pool_),
          {mappings.front().bytes.begin, mappings.back().bytes.end},
          first_credit * bytes.size(),
          std::move(claims)});
  // Armed first, so that a write during the upload shows.
  if (!watch(map, pages) || !tracker_.arm(pages)) {
    counts_.obstacle = "the kernel refused to track an operand";
    forget(bytes);
  }
}

bool Residents::may_look(Index earned) {
  allowance_ = std::min(allowance_ + earned, most_allowance);
  return allowance_ > 0;
}

bool Residents::is_safe(const MemoryMap& map) {
  const auto descriptors = open_descriptors();
  allowance_ -= std::ssize(map) + std::ssize(descriptors);
  const std::string writer = unseen_writer(map, descriptors);
  if (!writer.empty()) give_up(writer.c_str());
  return writer.empty();
}

void Residents::give_up(const char* reason) {
  counts_.obstacle = reason;
  tracks_writes_ = false;
  drop_if([](const Entry& entry) { return !entry.promise; });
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
  const Index before = device_bytes();
  if (tracks_writes_ && !entries_.empty() && may_look(allowance_of_a_sweep)) is_safe(read_memory_map());
  drop_if([&](const Entry& entry) { return !is_alive(entry); });
  if (device_bytes() < before) pool_.free_idle();
}

}  // namespace offblas
