// An in-order stream of kernels, with the scratch memory that they pass between them.
#pragma once

#include <cmath>
#include <functional>
#include <utility>

#include "core/emulation.hpp"
#include "core/kernel_arguments.hpp"

namespace offblas {

// A buffer for each use, since uses nest: a solve holds its inverses while its products pack. A product
// has `extra` for sums of 16-bit results, or for the exponents of factors that it emulates.
enum class Scratch : std::uint8_t { left, right, partials, extra, triangle, verdicts };

// For the sake of the watchdog, of a loop whose every step waits for memory.
inline constexpr Index most_steps_of_an_item = 1 << 20;

// Rounding grows with the length of a serial sum. So a long one is cut into runs, whose sums are then added.
// This is how many, for work-items that share it `lanes` ways. CPU libraries take a dot product in 16 lanes
// or more.
inline Index runs_of_a_sum(Index terms, Index lanes) {
  constexpr Index harmless_terms = 64;
  const Index each = divide_up(terms, lanes);
  return std::min(divide_up(each, harmless_terms), static_cast<Index>(std::sqrt(each)) + 1);
}

class Queue {
 public:
  // The routines cut their work so that the scratch buffers stay within `scratch_bytes` together.
  Queue(Device& device, Index scratch_bytes, QueueId id = QueueId::first);

  Device& device() const { return device_; }
  QueueId id() const { return id_; }

  Kernels& kernels(Program program, Types types) const {
    if (watcher_) watcher_({program, types});
    return device_.kernels(program, types);
  }

  // `watcher` is told of a program each time that it is about to be used, and may throw.
  using Watcher = std::function<void(const TypedProgram&)>;
  void set_watcher(Watcher watcher) { watcher_ = std::move(watcher); }

  // Small matrices have programs of their own. While another is on trial, they are left to that one.
  void put_on_trial(std::optional<Program> program) { on_trial_ = program; }
  bool may_choose(Program program) const { return on_trial_.value_or(program) == program; }

  // How many work-groups keep the device busy.
  Index full_load(const Kernels& kernels) const {
    return device_.info().compute_units * kernels.tuning()["groups_per_unit"];
  }

  // What one launch may be given, so that it ends before a display's watchdog ends it. `rate` is the kernel's
  // flops a second, or zero if that is not known.
  double most_flops(Element element, double rate = 0) const;

  // How many of `count` equal parts that is, of work that takes `flops` in all.
  Index share_of_a_launch(Index count, double flops, Element element) const {
    return divide_up(count, 1 + static_cast<Index>(flops / most_flops(element)));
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

  // Products of this element are native unless it has a value.
  std::optional<Emulation>& emulation(Element element) { return emulations_[element]; }

  // The device alone knows whether it has emulated a product. `fetch` reads the count at the start of a
  // buffer, and is called only if one has been offered since the last time.
  void note_emulation_offered() { has_offered_emulation_ = true; }
  bool has_emulated(const std::function<std::uint32_t(BufferId)>& fetch);

 private:
  void enqueue(const Command& launch);

  Device& device_;
  QueueId id_;
  Index scratch_limit_ = 0;
  Index expected_bytes_ = 0;
  std::map<Scratch, Buffer> scratch_;
  std::map<Element, std::optional<Emulation>> emulations_;
  Buffer signals_;
  bool has_offered_emulation_ = false;
  std::uint32_t emulated_products_ = 0;
  std::int32_t last_ticket_ = 0;
  Watcher watcher_;
  std::optional<Program> on_trial_;
  std::function<void()> chore_;
  int launches_since_chore_ = 0;
};

}  // namespace offblas
