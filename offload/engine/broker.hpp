// The engine's one path: it describes a call, carries out routing's plan, and reports what came of it.
#pragma once

#include "host_cache/resident/reuse.hpp"
#include "offload/engine/cpu_speeds.hpp"
#include "offload/engine/team.hpp"

namespace offblas {

// Safe from any thread. It is never destroyed, since threads may call BLAS while the process exits.
class Broker {
 public:
  Broker(const Front& front, Record& record);

  // As in Engine.
  Route offer(Work work, const Cpu& cpu, Ticket& ticket, Progress& progress);
  void learn(Work work, const Cpu& cpu, const Ticket& ticket, double seconds) noexcept;
  void reconsider();
  Route start();
  bool expects_a_device();
  Promises& promises() { return supervisor_.promises(); }

 private:
  void enter(const Cpu& call);
  int leave(const Cpu& call);
  Situation situation_of(Types types, const Cpu& cpu);
  Plan plan_for(const Call& call, const Situation& situation);
  void survey_inputs(Inputs& inputs, Ticket& ticket, const Session* open);
  Route force(Work work, const Cpu& cpu, Workload& load);
  Route follow_plan(Work work, const Cpu& cpu, const Workload& load, Ticket& ticket);
  Route route(Work work, const Cpu& cpu, Workload& load, Ticket& ticket);
  void update_beliefs(double cpu_seconds, auto&& update);
  double seconds_for_the_report(const Workload& load, const Cpu& cpu, const Ticket& ticket);

  const Front& front_;
  int cores_;  // This rank's.
  Team team_;
  Experience& experience_ = team_.lead().experience;
  Supervisor& supervisor_ = team_.lead().supervisor;
  KernelStore& kernels_ = team_.lead().kernels;
  CallNamer namer_;
  Reuse reuse_;
  std::atomic<bool> expects_a_device_;
  std::atomic<int> callers_ = 0;
  std::atomic<int> device_callers_ = 0;
  std::atomic<double> backlog_seconds_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> last_cpu_call_{};

  std::mutex mutex_;
  Beliefs beliefs_;
  CpuMemory memory_;
  std::map<std::uint64_t, double>
      reported_rates_;  // What a probe finds for the report must not change routing.
};

}  // namespace offblas
