// Runs operations on host memory through the device, with staging, transfers and kernels all overlapping.
#pragma once

#include "core/lapack/own_lapack.hpp"
#include "core/lapack/task.hpp"
#include "core/queue.hpp"
#include "host_cache/staging/channel.hpp"
#include "offload/run/failure.hpp"
#include "offload/run/placement.hpp"
#include "offload/run/tiling.hpp"

namespace offblas {

// A block that a thread wants run.
struct Request {
  const Operation& block;
  const Residency& residency;
  Index bytes_moved = 0;
  bool is_emulated = false;
  std::optional<Failure> failure{};
};

// The requests that are waiting.
class Line {
 public:
  // The first, if there is one and it suits.
  virtual Request* take_if(const std::function<bool(const Request&)>& suits) = 0;

  // Its whole result is in host memory.
  virtual void finish(Request& request) = 0;

 protected:
  ~Line() = default;
};

// How a task gets a step taken with the program's own LAPACK. It returns what the step does.
using LapackStep = std::function<bool(const OwnLapack&)>;
using LapackSteps = std::function<bool(const LapackStep&)>;

// For one thread at a time.
class Pipeline {
 public:
  // `memory_cap` is for operands and scratch together, and `host_bytes` is the most that a ring may take.
  Pipeline(Device& device, Index memory_cap, Index host_bytes, const Link& link, CacheCounts& counts,
           Residents::Options options);

  // Safe from any thread.
  Room room() const { return {capacity_, buffer_bytes_, down_.usual_bytes() / 2, host_bytes_}; }

  // The block or the task must fit room(). A task says what is unfinished through `progress`.
  // After a failure, replicas may be incomplete: retreat() must follow, or nothing may run again.
  // Others from the line may join a request, so that their transfers run beside its kernels. Each is
  // finished, or gets the failure, with what is left of it.
  std::optional<Failure> run(Request& first, Line& line);
  std::optional<Failure> run(const Operation& block);
  std::optional<Failure> run(const Task& task, const Residency& residency, Progress& progress,
                             const LapackSteps& steps = {});

  // Has products of this element emulated so from now on, and returns how they were.
  std::optional<Emulation> emulate(Element element, const std::optional<Emulation>& emulation);

  // These two are as in Queue.
  void put_on_trial(std::optional<Program> program) { queues_[0].put_on_trial(program); }
  void set_watcher(const Queue::Watcher& watcher) {
    for (Queue& queue : queues_) queue.set_watcher(watcher);
  }

  // For other work on the device that has thrown.
  Failure fail(const std::exception& error) noexcept;

  // All but those of resident operands.
  void free_idle_buffers();

  // After a lack of memory: frees all that is kept, and leaves room for at most `bytes`.
  void retreat(Index bytes);
  void restore_room();

  // A change frees all that is kept.
  void set_memory_cap(Index bytes);
  Index memory_cap() const { return memory_cap_; }

  Residents& residents() { return residents_; }
  const Residents& residents() const { return residents_; }

  int copy_threads() const { return static_cast<int>(copiers_.threads()); }
  void share_the_host(int pipelines) { copiers_.share_the_host(pipelines); }
  Index bytes_up() const { return up_.bytes_moved(); }
  Index bytes_down() const { return down_.bytes_moved(); }
  Index pinned_bytes() const { return up_.usual_bytes() + down_.usual_bytes(); }
  Index device_bytes() const;

 private:
  class Run;
  class TaskRun;
  class StrandRun;
  class WholeRun;

  Index chunk_bytes_for(double traffic) const;

  // Whether any product has been emulated since the last time. No kernel or download may be under way.
  bool has_emulated();

  // As Placement has it.
  std::unique_ptr<Placement> place(std::vector<Operand> operands, const Residency& residency,
                                   Index extra_bytes = 0);

  // After a success, and for the next of its series.
  void pass_on(std::unique_ptr<Placement> placement, const Residency& residency);

  void begin_transfers(bool in_line, Index least_ring_bytes = 0);
  void expect(const std::vector<Operand>& operands);
  Index operand_bytes() const;

  // Waits until nothing runs or touches host memory, and drops what has not arrived.
  // Returns whether the device has confirmed that.
  bool drain() noexcept;

  Driver& driver_;
  Index memory_cap_;
  Index chunk_bytes_;
  BufferPool pool_;
  std::vector<Queue> queues_;
  CopyPool copiers_;
  Residents residents_;
  Channel up_;
  Channel down_;
  struct {
    std::uint64_t series = 0;
    std::unique_ptr<Placement> placement;
  } last_part_;  // Until anything else is placed.
  Index buffer_bytes_;
  Index host_bytes_;
  std::atomic<Index> capacity_;  // The pool's.
  bool overlaps_;
};

}  // namespace offblas
