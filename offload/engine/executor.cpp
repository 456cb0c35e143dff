// An operation runs block by block, and a task whole. What a failure leaves is tried again, or goes to the
// CPU.
#include "offload/engine/executor.hpp"

#include "offload/engine/errands.hpp"
#include "offload/run/task_run.hpp"
#include "offload/run/vetting.hpp"

namespace offblas {

double Executor::modelled_seconds_of(const auto& op) const {
  return modelled_seconds(effort_of(op), experience_.rates(types_of(op)));
}

std::optional<Failure> Executor::attempt(Session& open, double modelled_seconds, double footprint,
                                         Gains* gains, auto&& work) {
  std::optional<Failure> failure;
  try {
    if (open.proxy().has_ended()) throw WorkerLost("the device failed in another call");
    failure = open.attempt(modelled_seconds, footprint, gains, std::ref(work));
  } catch (const std::exception& error) {  // Nothing has run.
    failure.emplace(error);
  }
  if (failure) supervisor_.note(open, *failure);
  return failure;
}

bool Executor::needs_vetting(const Session& open, const TypedProgram& program) const {
  return can_be_vetted(program.first) && open.room().total_bytes >= least_room_for_vetting(program.first) &&
         !experience_.has_vetted(program);
}

bool Executor::vet(Session& open, const TypedProgram& program) {
  if (!needs_vetting(open, program)) return true;
  const auto failure =
      with_pipeline(open, static_cast<double>(open.room().total_bytes), [&](Pipeline& pipeline) {
        auto outcome = offblas::vet(pipeline, program.first, program.second);
        open.forget_use();
        if (outcome && outcome->is_a_wrong_result) supervisor_.distrust_the_device();
        return outcome;
      });
  if (failure) return failure->allows_another_try() && vet(open, program);
  experience_.note_vetted(program);
  return true;
}

Pipeline& Executor::guarded(Session& open, Pipeline& pipeline) const {
  pipeline.set_watcher([this, &open](const TypedProgram& program) {
    if (open.trusted.contains(program)) return;
    if (needs_vetting(open, program)) throw Unvetted(program);
    open.trusted.insert(program);
  });
  return pipeline;
}

bool Executor::mend(Session& open, const Failure& failure) try {
  if (failure.kind != Failure::Kind::unvetted) return failure.allows_another_try();
  if (!vet(open, failure.program)) return false;
  experience_.save();
  return true;
} catch (const std::exception&) {
  return false;
}

// Each request summons this once. It may have joined an earlier run by then.
void Executor::serve_line(Session& open) {
  WaitingLine& line = open.line();
  const WaitingLine::Place* first = line.take_first();
  if (first == nullptr) return;
  Request& request = first->request;
  const auto failure =
      attempt(open, first->modelled_seconds, traffic(request.block), nullptr,
              [&](Pipeline& pipeline) { return guarded(open, pipeline).run(request, line); });
  if (failure) line.fail(*failure);
}

std::optional<Failure> Executor::run(const SessionPointer& open, Request& request, Gains* gains) {
  const Operation& block = request.block;
  try {
    open->proxy().rouse();
    JobThread::await(open->line().enter({request, gains, modelled_seconds_of(block)}, [&] {
      supervisor_.runner().post([this, open] { serve_line(*open); });
    }));
  } catch (const std::exception& error) {  // Nothing has run.
    supervisor_.note(*open, request.failure.emplace(error));
  }
  return std::move(request.failure);
}

std::optional<Failure> Executor::run(Session& open, const Task& task, const Cpu& cpu,
                                     const Residency& residency, Progress& progress) {
  std::optional<Failure> failure;
  Errands errands;
  const LapackSteps steps = [&](const LapackStep& step) {
    bool is_done = false;
    errands.run([&] { is_done = step(cpu.lapack); });
    return is_done;
  };
  const auto work = [&](Pipeline& pipeline) {
    return guarded(open, pipeline).run(task, residency, progress, steps);
  };
  try {
    open.proxy().rouse();
    const BackgroundJob job = supervisor_.runner().post([&] {
      const auto close = [](Errands* ended) { ended->close(); };
      const std::unique_ptr<Errands, decltype(close)> closed_at_the_end(&errands);
      failure = attempt(open, modelled_seconds_of(task), traffic(task), cpu.gains, work);
    });
    errands.serve();
    JobThread::await(job.end);
  } catch (const std::exception& error) {  // Nothing has run.
    supervisor_.note(open, failure.emplace(error));
  }
  return failure;
}

std::optional<Failure> Executor::with_pipeline(Session& open, double footprint,
                                               const std::function<std::optional<Failure>(Pipeline&)>& work) {
  const auto caught = [&](Pipeline& pipeline) -> std::optional<Failure> {
    try {
      pipeline.set_watcher({});
      return work(pipeline);
    } catch (const std::exception& error) {
      return pipeline.fail(error);
    }
  };
  std::optional<Failure> failure;
  supervisor_.runner().run([&] { failure = attempt(open, 0, footprint, nullptr, caught); });
  return failure;
}

Route Executor::execute(const SessionPointer& open, const Operation& op, const Cpu& cpu,
                        const Residency& residency, Progress& progress) {
  // Until host memory has changed, a failure can hand the whole call back, to be forwarded as it came.
  Route handed_back = Route::device;
  bool has_failed = false;
  const auto leave_to_the_cpu = [&](const Operation& part, Route reason) {
    if (progress.strands == 0) {
      handed_back = reason;
      return;
    }
    Guest::admit_default_actions();
    cpu.run(cpu, part);
  };
  const auto try_again = [&](const Operation& part) {
    if (has_failed) return leave_to_the_cpu(part, Route::device_failed);
    handed_back = execute(open, part, cpu, {}, progress);
  };
  // Parts of a call that has to stream through would only push each other out of the cache.
  const bool has_shared_parts = std::holds_alternative<Product>(op) || std::holds_alternative<Triangular>(op);
  Residency of_parts;
  const auto run_block = [&](const Operation& block, bool fits) {
    if (handed_back != Route::device) return;
    if (!fits || has_failed) {
      of_parts = {};
      return leave_to_the_cpu(block, fits ? Route::device_failed : Route::memory_cap);
    }
    if (has_shared_parts && of_parts.series == 0) of_parts.series = new_series();
    Request request{block, &block == &op ? residency : of_parts};
    const auto failure = run(open, request, cpu.gains);
    if (failure) of_parts = {};
    progress.is_emulated |= request.is_emulated;
    has_failed = failure && !mend(*open, *failure);
    if (failure && !failure->changed_host) return try_again(block);
    ++progress.strands;
    if (failure) std::ranges::for_each(failure->unfinished, try_again);
  };
  for_each_block(op, open->room(), std::ref(run_block));
  return handed_back;
}

Route Executor::execute(const SessionPointer& open, const Task& task, const Cpu& cpu,
                        const Residency& residency, Progress& progress) {
  const auto hand_back = [&](Route reason) { return progress.strands > 0 ? Route::device : reason; };
  Task rest = task;
  for (bool is_first = true;; is_first = false) {
    if (!fits(rest, open->room())) return hand_back(Route::memory_cap);
    const auto failure = run(*open, rest, cpu, is_first ? residency : Residency{}, progress);
    if (!failure || progress.is_complete) return progress.is_declined ? Route::special_input : Route::device;
    // Of the tasks with panels that can stall, only QR commits columns before its last.
    Qr* qr = failure->kind == Failure::Kind::stall ? std::get_if<Qr>(&rest) : nullptr;
    const bool can_resume = qr != nullptr && progress.strands < qr->tau.rows();
    if (!mend(*open, *failure) || (progress.strands > 0 && !can_resume)) break;
    if (can_resume) qr->settled = progress.strands;
  }
  return hand_back(Route::device_failed);
}

}  // namespace offblas
