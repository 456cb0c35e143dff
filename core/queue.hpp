// An in-order stream of kernels, with the scratch memory that they pass between them.
#pragma once

#include <utility>

#include "core/kernel_arguments.hpp"

namespace offblas {

// A buffer for each use, since uses nest: a solve holds its inverses while its products pack.
enum class Scratch : std::uint8_t { left, right, partials, wide_sums, triangle, verdicts };

// See alarm_raised in kernels/view.cl.
struct Alarm {
  cl_mem flag;
  cl_int ticket;
};

class Queue {
 public:
  // The routines cut their work so that the scratch buffers stay within `scratch_bytes` together.
  Queue(Device& device, Index scratch_bytes);

  Device& device() const { return device_; }
  const cl::CommandQueue& handle() const { return handle_; }
  Kernels& kernels(Program program, Types types) const { return device_.kernels(program, types); }

  // How many work-groups keep the device busy.
  Index full_load(const Kernels& kernels) const {
    return device_.info().compute_units * kernels.tuning()["groups_per_unit"];
  }

  void launch(Kernel& kernel, Index groups, const auto&... arguments) {
    KernelArguments list(kernel);
    (list.add(arguments), ...);
    enqueue(kernel, groups);
  }

  // The same, for a kernel that takes any number of work-items from `items` up.
  void launch_items(Kernel& kernel, Index items, const auto&... arguments) {
    launch(kernel, divide_up(items, kernel.group_size), arguments...);
  }

  // A long chain of launches takes milliseconds to enqueue. `chore` is run every few launches meanwhile.
  void set_chore(std::function<void()> chore) { chore_ = std::move(chore); }

  // Flushes, and gives events that show how all that has been launched since the last time has ended.
  Events submit();

  // Waits for all that has been launched, and throws if any failed.
  void finish();

  // After a failure: the same, but only returns whether the queue is known to be idle.
  bool abandon() noexcept;

  // The most that one scratch buffer may hold.
  Index scratch_limit() const { return scratch_limit_; }
  Index scratch_in_use() const;

  // The contents last until the next request for the same use.
  cl_mem scratch(Scratch use, Index bytes);

  void free_scratch() { scratch_.clear(); }

  Alarm alarm(bool armed);

 private:
  void enqueue(const Kernel& kernel, Index groups);

  Device& device_;
  cl::CommandQueue handle_;
  Index scratch_limit_;
  std::map<Scratch, std::pair<cl::Buffer, Index>> scratch_;
  cl::Buffer alarm_;
  cl_int last_ticket_ = 0;
  Events launches_;  // Since the last submit(), if each must be asked how it ended.
  std::function<void()> chore_;
  int unflushed_ = 0;
};

}  // namespace offblas
