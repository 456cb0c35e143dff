// An in-order stream of kernels, with the scratch memory that they pass between them.
#pragma once

#include <functional>
#include <utility>

#include "core/kernel_arguments.hpp"

namespace offblas {

// A buffer for each use, since uses nest: a solve holds its inverses while its products pack.
enum class Scratch : std::uint8_t { left, right, partials, wide_sums, triangle, verdicts };

// See alarm_raised in kernels/view.cl.
struct Alarm {
  BufferId flag;
  std::int32_t ticket;
};

class Queue {
 public:
  // The routines cut their work so that the scratch buffers stay within `scratch_bytes` together.
  Queue(Device& device, Index scratch_bytes, QueueId id = QueueId::first);

  Device& device() const { return device_; }
  QueueId id() const { return id_; }
  Kernels& kernels(Program program, Types types) const { return device_.kernels(program, types); }

  // How many work-groups keep the device busy.
  Index full_load(const Kernels& kernels) const {
    return device_.info().compute_units * kernels.tuning()["groups_per_unit"];
  }

  void launch(Kernel& kernel, Index groups, const auto&... arguments) {
    Command command = Launch{id_, kernel.id, groups};
    KernelArguments list(std::get<Launch>(command), kernel.in_double);
    (list.add(arguments), ...);
    enqueue(command);
  }

  // The same, for a kernel that takes any number of work-items from `items` up.
  void launch_items(Kernel& kernel, Index items, const auto&... arguments) {
    launch(kernel, divide_up(items, kernel.group_size), arguments...);
  }

  // A long chain of launches takes milliseconds to enqueue. `chore` is run every few launches meanwhile.
  void set_chore(std::function<void()> chore) { chore_ = std::move(chore); }

  // It is passed once all that has been launched has succeeded.
  Mark submit() { return device_.driver().mark(id_); }

  // The most that one scratch buffer may hold.
  Index scratch_limit() const { return scratch_limit_; }
  Index scratch_in_use() const;

  // The contents last until the next request for the same use.
  BufferId scratch(Scratch use, Index bytes);

  // Allocating takes milliseconds. So a buffer that has to grow is made large enough for what is to come.
  void expect_operands(Index bytes) { expected_bytes_ = bytes; }

  // Frees the scratch buffers, and sets their limit anew.
  void reset_scratch(Index scratch_bytes);

  Alarm alarm(bool armed);

 private:
  void enqueue(const Command& launch);

  Device& device_;
  QueueId id_;
  Index scratch_limit_ = 0;
  Index expected_bytes_ = 0;
  std::map<Scratch, Buffer> scratch_;
  Buffer alarm_;
  std::int32_t last_ticket_ = 0;
  std::function<void()> chore_;
  int launches_since_chore_ = 0;
};

}  // namespace offblas
