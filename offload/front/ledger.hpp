// The records of all the processes of one `offblas run`, in a file in memory that the launcher holds open. So
// the counts outlive a process, however it ends. Part of the front, so libc is all that it may use.
#pragma once

#include <fcntl.h>

#include "offload/front/record.hpp"
#include "offload/front/settings.hpp"

namespace offblas {

// The file begins with this. It is sparse, so that only the pages that are used take memory.
struct Ledger {
  static constexpr Index slot_bytes = Index{1} << 20;
  static_assert(sizeof(Record) <= slot_bytes);

  static constexpr Index offset_of(Index slot) { return (slot + 1) * slot_bytes; }

  // A process has one on its slot.
  static constexpr flock lock_at(Index offset, short kind) {
    return {.l_type = kind, .l_start = offset, .l_len = 1};
  }

  Settings::Text report;  // A process that has been told to report elsewhere does so itself.
  Index slots;
  Count taken;
  std::atomic<bool> is_closed;  // The launcher has reported.
};

// Its value is the launcher's descriptor, as a path in /proc, then a space, and what that is a link to.
inline constexpr const char* ledger_variable = "OFFBLAS_LEDGER";

// Null if the settings name none, or it is out of reach.
Ledger* open_ledger(const Settings& settings);

// A record that no other process has. Null if the ledger is full, or has gone.
Record* take_record(const Settings& settings, Ledger& ledger);

}  // namespace offblas
