// Deciding where each large call runs, when to start the device, and which operands to keep on it.
#pragma once

#include "driver/remote/worker_process.hpp"
#include "host_cache/host_limits.hpp"
#include "host_cache/resident/reuse.hpp"
#include "host_cache/staging/row_copier.hpp"
#include "offload/engine/default_device.hpp"
#include "offload/routing/core_use.hpp"
#include "offload/routing/router.hpp"

namespace offblas {

// Safe from any thread. It is never destroyed, since threads may call BLAS while the process exits.
class Broker {
 public:
  Broker(const Front& front, DeviceUse& use);

  // As in Engine.
  Route offer(const Operation& op, const Cpu& cpu);
  Route offer(const Task& task, const Cpu& cpu, Progress& progress);
  void learn(const Workload& load, const Cpu& cpu, double seconds);
  std::optional<double> copy(const Map& op, int threads);
  void reconsider();
  Route start();
  Promises& promises() { return device_.promises(); }

 private:
  struct Plan {
    Bid bid{};
    Inputs inputs;            // Those that are resident, are to be, or count as misses.
    double seconds_lost = 0;  // By the operand that has lost most for not being resident.
    double resident_bytes = 0;
    double cpu_seconds = 0;  // Zero if that is not known.

    bool admits() const { return std::ranges::any_of(inputs, &Input::admit); }
  };

  template <class Op>
  Route serve(const Op& op, const Cpu& cpu, auto&& execute);
  template <class Op>
  Route choose(const Op& op, const Workload& load, const Cpu& cpu, Plan& plan);

  void enter(const Cpu& call);
  int leave(const Cpu& call);
  Plan forced_plan(const Workload& load);
  Plan plan_for(const Workload& load, const Cpu& cpu, double cpu_seconds);
  double seconds_beyond_any_cpu(const auto& op, const Workload& load, const Cpu& cpu);
  double seconds_on_the_cpu(const auto& op, const Workload& load, const Cpu& cpu);
  double seconds_for_the_report(const Workload& load, const Cpu& cpu);
  bool repays_starting(double seconds_lost);
  std::optional<double> patience_for_starting(const auto& op, const Workload& load, const Plan& plan);
  Route await_kernels(const Programs& programs, double saving, const Plan& plan);

  const Front& front_;
  DefaultDevice device_;
  std::atomic<Route> while_idle_;  // The reason to give until there is enough work to start a device.
  NoticeToSpare spare_;
  Router router_;
  Router prober_;
  Reuse reuse_;
  GroupLimits limits_;
  CoreUse core_use_;
  RowCopier copier_;
  int copy_threads_;
  std::atomic<bool> has_anticipated_ = false;
  std::atomic<double> next_stake_;  // At which starting is considered again.
  std::atomic<int> callers_ = 0;
  std::atomic<double> backlog_seconds_ = 0;
  std::atomic<double> seconds_at_stake_ = 0;  // What a good GPU would have saved so far.
};

}  // namespace offblas
