// The implicit device of the process: starting it, compiling for it, and running calls on it.
#pragma once

#include <set>

#include "core/blas/routines.hpp"
#include "offload/engine/background_job.hpp"
#include "offload/engine/device_thread.hpp"
#include "offload/engine/exit_guard.hpp"
#include "offload/front/engine.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

// Safe from any thread.
class DefaultDevice {
 public:
  // `at_exit` must close the device.
  DefaultDevice(const Settings& settings, DeviceUse& use, ForkBarriers& barriers, void (*at_exit)());

  // These begin the work in the background, the first time, and return BackgroundJob::is_over().
  bool start(double patience_seconds);
  bool prepare(const Programs& programs, double patience_seconds);

  bool is_open() const { return is_open_; }
  bool is_busy() const { return background_jobs_ > 0; }

  // Route::device, or why no call can go there. Once it is anything else, it stays.
  Route obstacle() const { return obstacle_; }

  // After start().
  Route route_unless_able(Types types) const;

  // Those of a good GPU until it is open.
  DeviceRates rates(Types types) const;

  // Finds out, once, whether operands can be resident. Until then they are taken to be able to.
  void look_for_obstacles();
  bool may_keep_operands() const {
    return may_keep_operands_ && (!is_open_ || pipeline_->residents().is_usable());
  }
  bool holds(const Pattern& operand) const { return is_open_ && pipeline_->residents().holds(operand); }

  // Unless this gives Route::device, host memory is untouched.
  Route execute(const Operation& op, const Cpu& cpu, const Residency& residency);
  Route execute(const Task& task, const Cpu& cpu, const Residency& residency, Progress& progress);

  // The first failure of any kind gets one line on stderr.
  void turn_off(const Failure& failure);

  // Waits for what the device is doing, and leaves all later calls to the CPU.
  void close();

  // Whether this process, or one that it was forked from, has used OpenCL.
  static bool has_ever_started();

 private:
  BackgroundJob in_background(std::function<void()> work);

  // Runs `work` on the device thread, unless the device is off. `footprint` is what it needs of the memory.
  std::optional<Failure> attempt(const Cpu& cpu, double footprint, auto&& work);

  // As execute(), once `changed_host` is set: from then on, the CPU does what the device cannot.
  Route execute(const Operation& op, const Cpu& cpu, const Residency& residency, bool& changed_host);

  // On the device thread.
  void open();
  void as_a_guest(const std::function<void()>& drivers_work);
  bool tidy();
  void record_use(const Cpu& cpu);
  void recover(const Failure& failure, double footprint);
  void announce(const Failure& failure);

  const Settings& settings_;
  DeviceUse& use_;
  ForkBarrier& loading_;
  ExitGuard exit_guard_;
  std::atomic<Route> obstacle_ = Route::device;
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> may_keep_operands_ = true;
  std::atomic<int> background_jobs_ = 0;
  std::atomic<bool> has_announced_ = false;
  std::once_flag looked_for_obstacles_;

  std::mutex mutex_;
  DeviceThread* thread_ = nullptr;
  BackgroundJob start_;
  BackgroundJob latest_preparation_;
  std::set<Programs> prepared_;

  // Of the device thread.
  int failures_in_a_row_ = 0;
  std::optional<std::chrono::steady_clock::time_point> retreat_end_;

  // Set by open(), and constant from then on.
  std::optional<Device> device_;
  std::optional<Pipeline> pipeline_;
  std::map<char, DeviceRates> rates_;
};

}  // namespace offblas
