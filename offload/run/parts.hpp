// What a task that is larger than the device needs, to be run as smaller calls.
#pragma once

#include <functional>
#include <span>

#include "core/lapack/task.hpp"
#include "host_cache/host_address.hpp"
#include "offload/front/record.hpp"

namespace offblas {

// The whole call is for the program's own library, and its inputs are as they were.
struct HandedBack : std::exception {
  explicit HandedBack(Route why) : reason(why) {}

  Route reason;
};

// What the devices leave of a part, the CPU finishes. These throw HandedBack instead if no input has changed
// yet, or if the CPU has no way to.
class PartRunner {
 public:
  virtual void run(const Operation& op) = 0;

  // For one that reads its matrix only once. A CPU BLAS with threads does that faster than the link could.
  virtual void run_one_pass(const Operation& op) = 0;

  // They must fit, and be independent. There are at most most_devices. It gives the first one's progress.
  // `series` is as in Residency.
  virtual Progress run(std::span<const Task> tasks, std::uint64_t series) = 0;
  Progress run(const Task& task) { return run(std::span(&task, 1), 0); }

  // Calls `work` for runs of columns, on several threads. It must not throw.
  virtual void on_the_host(Index cols, const std::function<void(Range)>& work) = 0;

  virtual bool fits(const Task& task) const = 0;
  virtual Index spare_host_bytes() const = 0;
  virtual size_t devices() const = 0;

 protected:
  ~PartRunner() = default;
};

// The block as a matrix of its own, as a caller would pass it. One with a structure must begin on the
// diagonal.
inline View standalone(View view) {
  Box& window = view.window;
  if (window.empty()) return view;
  view.storage.memory = corner_of(view);
  view.storage.offset = 0;
  window = {{0, window.rows.size()}, {0, window.cols.size()}};
  return view;
}

// The most up to `limit` for which `fits` holds, or zero. It must hold for anything less too.
Index most_that_fit(Index limit, auto&& fits) {
  Index least = 0;
  while (least < limit) {
    const Index middle = limit - (limit - least) / 2;
    fits(middle) ? least = middle : limit = middle - 1;
  }
  return least;
}

}  // namespace offblas
