// The kernel's record of which pages have been written: userfaultfd in its asynchronous mode, read through
// PAGEMAP_SCAN. It needs Linux 6.7, and no signal handler, thread or privilege.
#pragma once

#include <optional>
#include <vector>

#include "core/view.hpp"
#include "driver/descriptor.hpp"

namespace offblas {

// Every range is of whole pages. A forked child must not use one: the descriptors act on the parent.
class WriteTracker {
 public:
  WriteTracker();

  // Why it does not work, or null. A self-test finds out.
  const char* obstacle() const { return obstacle_; }

  // Watching costs the program nothing. It is for whole mappings, since watching part of one splits it.
  bool watch(Range mapping) const;
  void unwatch(Range mapping) const;
  bool is_watched(Index page) const;

  // The first store to each armed page takes a fault, and splits it if it is huge.
  bool arm(Range pages) const;
  void disarm(Range pages) const;

  // The pages that are not proved unchanged since they were armed, in order. Nothing if any is not watched.
  // Adds to `small_page_bytes` the unchanged ones that are not huge, which are what makes a scan slow.
  std::optional<std::vector<Range>> changes(Range pages, Index* small_page_bytes = nullptr,
                                            bool is_second_look = false) const noexcept;

 private:
  bool passes_self_test() const;

  Descriptor faults_;
  Descriptor page_map_;
  const char* obstacle_ = nullptr;
};

// As reading would, but without a fault. Returns whether all could be read.
bool bring_in(Range pages);

}  // namespace offblas
