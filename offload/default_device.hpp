// The implicit device of the process: starting it, deciding whether a call goes there, and running it.
#pragma once

#include "offload/device_thread.hpp"
#include "offload/pipeline.hpp"
#include "offload/router.hpp"

namespace offblas {

// Safe from any thread. It is never destroyed, since threads may call BLAS while the process exits.
class DefaultDevice {
 public:
  DefaultDevice(const Settings& settings, DeviceUse& use) : settings_(settings), use_(use) {}

  Route offer(const Operation& op, const Cpu& cpu);
  void learn(const Operation& op, const Cpu& cpu, double seconds) { router_.learn_cpu(op, cpu, seconds); }

  // Waits for what the device is doing, and leaves all later calls to the CPU.
  void close();

  // Whether this process, or one that it was forked from, has used OpenCL.
  static bool has_ever_started();

 private:
  using Task = std::shared_future<void>;

  Route choose(const Operation& op, const Cpu& cpu);
  Route execute(const Operation& op, const Cpu& cpu);
  Route route_unless_able(const Operation& op) const;
  DeviceRates rates(const Operation& op) const;

  // These begin the work in the background, the first time.
  Task started();
  Task prepared(const Operation& op);
  Task in_background(std::function<void()> work);

  // On the device thread.
  void open();
  void record_use(const Cpu& cpu);
  void turn_off(const std::string& cause);

  const Settings& settings_;
  DeviceUse& use_;
  Router router_;
  std::atomic<Route> obstacle_ = Route::device;  // Once it is anything else, it stays.
  std::atomic<double> backlog_seconds_ = 0;

  std::mutex mutex_;
  DeviceThread* thread_ = nullptr;
  Task start_;
  Task latest_preparation_;
  std::map<std::vector<std::pair<Program, Types>>, Task> preparations_;

  // Set by open(), and constant from then on.
  std::optional<Device> device_;
  std::optional<Pipeline> pipeline_;
  std::map<char, double> gemm_rates_;
};

}  // namespace offblas
