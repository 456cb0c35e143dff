// Runs operations on host memory through the device, with staging, transfers and kernels all overlapping.
#pragma once

#include "core/queue.hpp"
#include "core/task.hpp"
#include "host_cache/channel.hpp"
#include "offload/placement.hpp"
#include "offload/tiling.hpp"

namespace offblas {

// What is left when the device fails.
struct Failure {
  std::string cause;
  bool changed_host = false;
  std::vector<Operation> unfinished;  // Independent parts, whose outputs are as they were.
};

// For one thread at a time, which makes every OpenCL call.
class Pipeline {
 public:
  // `memory_cap` is for operands and scratch together.
  Pipeline(Device& device, Index memory_cap, const Link& link, CacheCounts& counts,
           Residents::Options options);

  // Safe from any thread.
  const Room& room() const { return room_; }

  // The block or the task must fit room(). A task says what is unfinished through `progress`.
  std::optional<Failure> run(const Operation& block, const Residency& residency);
  std::optional<Failure> run(const Task& task, const Residency& residency, Progress& progress);

  Residents& residents() { return residents_; }
  const Residents& residents() const { return residents_; }

  Index bytes_up() const { return up_.bytes_moved(); }
  Index bytes_down() const { return down_.bytes_moved(); }
  Index pinned_bytes() const { return up_.ring_bytes() + down_.ring_bytes(); }
  Index device_bytes() const;

 private:
  class Run;
  class TaskRun;

  Index chunk_bytes_for(double traffic) const;

  // Waits until nothing runs or touches host memory, and drops what has not arrived.
  void drain() noexcept;

  Index memory_cap_;
  Index chunk_bytes_;
  BufferPool pool_;
  std::vector<Queue> queues_;
  CopyPool copiers_;
  Residents residents_;
  Channel up_;
  Channel down_;
  Room room_;
};

}  // namespace offblas
