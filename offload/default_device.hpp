// The implicit device of the process: starting it, compiling for it, and running calls on it.
#pragma once

#include <set>

#include "core/routines.hpp"
#include "offload/device_thread.hpp"
#include "offload/engine.hpp"
#include "offload/pipeline.hpp"

namespace offblas {

// Safe from any thread.
class DefaultDevice {
 public:
  DefaultDevice(const Settings& settings, DeviceUse& use);

  // These begin the work in the background, the first time, and return whether it is over.
  bool start(bool waits);
  bool prepare(const Programs& programs, bool waits);

  bool is_open() const { return is_open_; }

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
  bool holds(Range operand) const { return is_open_ && pipeline_->residents().holds(operand); }

  // Unless this gives Route::device, host memory is untouched.
  Route execute(const Operation& op, const Cpu& cpu, const Residency& residency);
  Route execute(const Task& task, const Cpu& cpu, const Residency& residency, Progress& progress);

  // With one line on stderr.
  void turn_off(const std::string& cause);

  // Waits for what the device is doing, and leaves all later calls to the CPU.
  void close();

  // Whether this process, or one that it was forked from, has used OpenCL.
  static bool has_ever_started();

 private:
  using Job = std::shared_future<void>;

  Job in_background(std::function<void()> work);

  // On the device thread.
  void open();
  bool tidy();
  void record_use(const Cpu& cpu);

  const Settings& settings_;
  DeviceUse& use_;
  std::atomic<Route> obstacle_ = Route::device;
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> may_keep_operands_ = true;
  std::once_flag looked_for_obstacles_;

  std::mutex mutex_;
  DeviceThread* thread_ = nullptr;
  Job start_;
  Job latest_preparation_;
  std::set<Programs> prepared_;

  // Set by open(), and constant from then on.
  std::optional<Device> device_;
  std::optional<Pipeline> pipeline_;
  std::map<char, DeviceRates> rates_;
};

}  // namespace offblas
