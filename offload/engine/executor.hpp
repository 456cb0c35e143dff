// Running a call on the open device.
#pragma once

#include "offload/engine/supervisor.hpp"

namespace offblas {

// Safe from any thread. Each of these waits for the runner.
class Executor {
 public:
  Executor(Supervisor& supervisor, Experience& experience)
      : supervisor_(supervisor), experience_(experience) {}

  // Unless this gives Route::device, host memory is untouched.
  Route execute(const auto& work, const Cpu& cpu, const Residency& residency, Progress& progress) {
    const SessionPointer open = supervisor_.session();
    return open != nullptr ? execute(open, work, cpu, residency, progress) : supervisor_.why_closed();
  }

  // Tries a program on a known call, unless that has been done. Returns whether it may be used.
  bool vet(Session& open, const TypedProgram& program);

  // For other work than a call's. `work` is as for Session::attempt, or may throw.
  std::optional<Failure> with_pipeline(Session& open, double footprint,
                                       const std::function<std::optional<Failure>(Pipeline&)>& work);

 private:
  using SessionPointer = std::shared_ptr<Session>;

  // On the runner. `work` is as for Session::attempt, which this adds the failure's consequences to.
  std::optional<Failure> attempt(Session& open, double modelled_seconds, double footprint, Gains* gains,
                                 auto&& work);
  void serve_line(Session& open);

  bool needs_vetting(const Session& open, const TypedProgram& program) const;

  // Has the pipeline stop a call that comes to a program that needs vetting.
  Pipeline& guarded(Session& open, Pipeline& pipeline) const;

  // Does what the failure calls for, and returns whether the call can then be tried again.
  bool mend(Session& open, const Failure& failure);

  std::optional<Failure> run(const SessionPointer& open, Request& request, Gains* gains);
  std::optional<Failure> run(Session& open, const Task& task, const Cpu& cpu, const Residency& residency,
                             Progress& progress);
  double modelled_seconds_of(const auto& op) const;

  Route execute(const SessionPointer& open, const Operation& op, const Cpu& cpu, const Residency& residency,
                Progress& progress);
  Route execute(const SessionPointer& open, const Task& task, const Cpu& cpu, const Residency& residency,
                Progress& progress);

  Supervisor& supervisor_;
  Experience& experience_;
};

}  // namespace offblas
