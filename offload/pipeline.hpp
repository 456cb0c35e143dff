// Runs operations on host memory through the device, with staging, transfers and kernels all overlapping.
#pragma once

#include "core/queue.hpp"
#include "host_cache/channel.hpp"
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
  Pipeline(Device& device, Index memory_cap, const Link& link);

  // Safe from any thread.
  const Room& room() const { return room_; }

  // The block must fit room().
  std::optional<Failure> run(const Operation& block);

  Index bytes_up() const { return up_.bytes_moved(); }
  Index bytes_down() const { return down_.bytes_moved(); }
  Index pinned_bytes() const { return up_.ring_bytes() + down_.ring_bytes(); }
  Index device_bytes() const;

 private:
  class Run;

  Index memory_cap_;
  Index chunk_bytes_;
  BufferPool pool_;
  std::vector<Queue> queues_;
  CopyPool copiers_;
  Channel up_;
  Channel down_;
  Room room_;
};

}  // namespace offblas
