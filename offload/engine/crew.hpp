// The devices that are ready for one call, and how that is run on them: whole, shared out, or in parts that
// fit.
#pragma once

#include "offload/engine/station.hpp"
#include "offload/run/parts.hpp"

namespace offblas {

class Crew final : PartRunner {
 public:
  // The first is the lead.
  Crew(std::span<Station*> stations, const Cpu& cpu, Types types)
      : stations_(stations), cpu_(cpu), types_(types) {}

  // Unless these give Route::device, the inputs are as they were.
  Route execute(const Operation& op, const Residency& residency, Progress& progress);
  Route execute(const Task& task, const Residency& residency, Progress& progress);

  bool has_emulated() const { return has_emulated_; }

 private:
  void run(const Operation& op) override;
  void run_one_pass(const Operation& op) override;
  Progress run(std::span<const Task> tasks, std::uint64_t series) override;
  void on_the_host(Index cols, const std::function<void(Range)>& work) override;
  bool fits(const Task& task) const override;
  Index spare_host_bytes() const override { return room_.host_bytes; }
  size_t devices() const override { return stations_.size(); }

  // Puts the least busy first, and of those the fastest. Returns how many are idle, or one if none is.
  size_t line_up();

  // Calls `work` with each number below `count`, side by side.
  void at_each_station(size_t count, const std::function<void(size_t)>& work);

  // The stations that have any share the host's processors.
  void count_callers(Station& station, int more);

  Route run_at(Station& station, const auto& work, const Cpu& cpu, const Residency& residency,
               Progress& progress);
  Route run_whole(const Operation& op, const Residency& residency);

  // At that station. What it leaves goes to each of the `others` after it in turn, and then to the CPU.
  void run_from(size_t number, size_t others, const Operation& op);

  // Likewise, where a task has come back untouched from the first.
  Route try_the_others(size_t first, const Task& task, Route route, Progress& progress);

  std::span<Station*> stations_;
  const Cpu& cpu_;
  Types types_;
  std::atomic<bool> has_emulated_ = false;
  std::mutex cpu_mutex_;

  // These are for a call in parts.
  Room room_{};
  std::optional<CopyPool> threads_;
  bool must_finish_ = false;  // An input has changed, and will not be put back.
  bool may_finish_ = false;   // The CPU can finish any part, and the call keeps no copy.
};

}  // namespace offblas
