// The operands that stay on the device between calls. docs/cache.md states what is guaranteed.
#pragma once

#include <list>

#include "host_cache/resident/cache_counts.hpp"
#include "host_cache/resident/memory_map.hpp"
#include "host_cache/resident/promises.hpp"
#include "host_cache/resident/replica.hpp"
#include "host_cache/resident/write_tracker.hpp"
#include "host_cache/staging/copy_pool.hpp"

namespace offblas {

// Smaller operands are uploaded every time.
inline constexpr Index least_resident_bytes = 1 << 20;

// For one thread, except where it says otherwise. No two entries share a byte, so arming the pages of one
// cannot hide a write from another.
class Residents {
 public:
  struct Options {
    bool tracks_writes;
    bool verifies;        // Every hit is compared in full.
    bool keeps_changing;  // An entry stays however much of it is rewritten.
    Promises* promises = nullptr;
  };

  Residents(BufferPool& pool, CopyPool& helpers, CacheCounts& counts, Options options);
  Residents(const Residents&) = delete;
  Residents& operator=(const Residents&) = delete;
  ~Residents() { clear(); }

  // These two are safe from any thread. What is held may yet fail its proof.
  bool tracks_writes() const { return tracks_writes_; }
  bool holds(const Pattern& operand) const;

  // Makes an entry for the operand, if it safely can, within `most_bytes`. `stack` lies on the caller's.
  void admit(const Pattern& operand, Index most_bytes, Index stack);

  // Before each use. Whatever is not proved unchanged is marked for upload, or the entry is dropped.
  // Returns whether the operand is resident.
  bool prove(const Pattern& operand, Channel& down);

  // The replica that has a proved view, or null.
  const Replica* find(const View& view);

  // All that has been marked. If it does not reach the device, clear() must follow.
  std::vector<Piece> take_uploads(Index chunk_bytes);

  // Drops the entries that share a byte with `bytes`.
  void forget(Range bytes);
  void clear() { forget({0, INT64_MAX}); }

  // Returns false if there is none.
  bool evict_oldest();
  Index device_bytes() const { return counts_.resident_bytes; }

  // Releases the entries whose memory has been unmapped, and looks for writers that cannot be tracked.
  void sweep();

 private:
  struct Entry {
    Range inner_pages() const { return offblas::inner_pages(replica.bytes()); }  // These are armed.

    Replica replica;
    Range mappings;  // What was watched for it.
    Index credit;    // What its hits have saved beyond what its changes have cost, in bytes uploaded.
    Claims claims;
    std::optional<Promises::Number> promise;  // In place of tracking.
    bool is_new = true;
    double share_in_small_pages = 0;  // At its last scan.
  };

  using Entries = std::list<Entry>;

  Entries::iterator entry_with(Range operand);
  bool is_alive(const Entry& entry) const;
  Range with_neighbours(Range operand) const;
  MemoryMap map_without_the_dead(Range pages);
  std::optional<Promises::Number> promise_for(Range bytes) const;
  void insert(Entry entry);
  bool watch(const MemoryMap& map, Range pages);
  std::optional<std::vector<Range>> changes(Entry& entry, Range pages);
  std::optional<Ranges> check(Entry& entry, const Pattern& operand, Channel& down);
  std::optional<Ranges> rearm(Entry& entry, const Ranges& changed);
  bool may_look(Index earned);
  bool is_safe(const MemoryMap& map);
  void give_up(const char* reason);
  void drop_if(auto&& condition) noexcept;
  void stop_tracking(const Entries& dropped) const noexcept;

  BufferPool& pool_;
  CopyPool& helpers_;
  CacheCounts& counts_;
  Options options_;
  WriteTracker tracker_;
  std::atomic<bool> tracks_writes_;
  Index allowance_ = 0;  // For looking at the process, in mappings and descriptors.
  mutable std::mutex
      mutex_;        // Held to change the list or an entry's operands, and by other threads to read them.
  Entries entries_;  // The least recently used comes first.
};

}  // namespace offblas
