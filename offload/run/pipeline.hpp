// Runs operations on host memory through the device, with staging, transfers and kernels all overlapping.
#pragma once

#include "core/queue.hpp"
#include "core/task.hpp"
#include "host_cache/staging/channel.hpp"
#include "offload/run/failure.hpp"
#include "offload/run/placement.hpp"
#include "offload/run/tiling.hpp"

namespace offblas {

// For one thread at a time, which makes every OpenCL call.
class Pipeline {
 public:
  // `memory_cap` is for operands and scratch together.
  Pipeline(Device& device, Index memory_cap, const Link& link, CacheCounts& counts,
           Residents::Options options);

  // Safe from any thread.
  Room room() const { return {capacity_, buffer_bytes_, down_.usual_bytes() / 2, host_bytes_}; }

  // The block or the task must fit room(). A task says what is unfinished through `progress`.
  // After a failure, replicas may be incomplete: retreat() or close() must follow.
  std::optional<Failure> run(const Operation& block, const Residency& residency);
  std::optional<Failure> run(const Task& task, const Residency& residency, Progress& progress);

  // After a lack of memory: frees all that is kept, and leaves room for at most `bytes`.
  void retreat(Index bytes);
  void restore_room();

  // Gives back all of its buffers. Nothing may run afterwards.
  void close() noexcept;

  Residents& residents() { return residents_; }
  const Residents& residents() const { return residents_; }

  Index bytes_up() const { return up_.bytes_moved(); }
  Index bytes_down() const { return down_.bytes_moved(); }
  Index pinned_bytes() const { return up_.usual_bytes() + down_.usual_bytes(); }
  Index device_bytes() const;

 private:
  class Run;
  class TaskRun;

  Index chunk_bytes_for(double traffic) const;

  // The queue for a channel. Null for its own.
  const cl::CommandQueue* transfer_queue(bool in_line) const;

  // Waits until nothing runs or touches host memory, and drops what has not arrived.
  // Returns whether the device has confirmed that.
  bool drain() noexcept;
  Failure fail(const std::exception& error) noexcept;

  Index memory_cap_;
  Index chunk_bytes_;
  BufferPool pool_;
  std::vector<Queue> queues_;
  CopyPool copiers_;
  Residents residents_;
  Channel up_;
  Channel down_;
  Index buffer_bytes_;
  Index host_bytes_;
  std::atomic<Index> capacity_;  // The pool's.
  bool overlaps_;
};

}  // namespace offblas
