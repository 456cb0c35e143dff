// Running a call on the device, and what becomes of the parts that a failure leaves.
#include "offload/engine/default_device.hpp"
#include "offload/run/task_run.hpp"
#include "offload/run/vetting.hpp"

namespace offblas {

std::optional<Failure> DefaultDevice::attempt(Session& open, double modelled_seconds, double footprint,
                                              Gains* gains, auto&& work) {
  std::optional<Failure> failure;
  try {
    if (open.proxy().has_ended()) throw WorkerLost("the device failed in another call");
    failure = open.attempt(modelled_seconds, footprint, gains, std::ref(work));
  } catch (const std::exception& error) {  // Nothing has run.
    failure.emplace(error);
  }
  if (failure) note(open, *failure);
  return failure;
}

// Each request summons this once. It may have joined an earlier run by then.
void DefaultDevice::serve_line(Session& open) {
  WaitingLine& line = open.line();
  const WaitingLine::Place* first = line.take_first();
  if (first == nullptr) return;
  Request& request = first->request;
  const auto failure = attempt(open, first->modelled_seconds, traffic(request.block), nullptr,
                               [&](Pipeline& pipeline) { return pipeline.run(request, line); });
  if (failure) line.fail(*failure);
}

std::optional<Failure> DefaultDevice::run(const SessionPointer& open, Request& request, Gains* gains) {
  const Operation& block = request.block;
  try {
    open->proxy().rouse();
    JobThread::await(
        open->line().enter({request, gains, modelled_seconds(effort_of(block), rates(types_of(block)))},
                           [&] { runner_.post([this, open] { serve_line(*open); }); }));
  } catch (const std::exception& error) {  // Nothing has run.
    note(*open, request.failure.emplace(error));
  }
  return std::move(request.failure);
}

void DefaultDevice::with_pipeline(Session& open, const std::function<void(Pipeline&)>& work) {
  runner_.run([&] {
    attempt(open, 0, 0, nullptr, [&](Pipeline& pipeline) -> std::optional<Failure> {
      try {
        work(pipeline);
        return {};
      } catch (const std::exception& error) {
        return pipeline.fail(error);
      }
    });
  });
}

// Returns whether the program may be used.
bool DefaultDevice::vet(Session& open, const Programs::value_type& program) {
  const auto room = open.room().total_bytes;
  if (!can_be_vetted(program.first) || experience_.has_vetted(program) ||
      room < least_room_for_vetting(program.first))
    return true;
  std::optional<Failure> failure;
  const auto work = [&](Pipeline& pipeline) {
    auto outcome = offblas::vet(pipeline, program.first, program.second);
    open.forget_use();
    if (outcome && outcome->is_a_wrong_result) obstacle_ = Route::device_failed;
    return outcome;
  };
  runner_.run([&] { failure = attempt(open, 0, static_cast<double>(room), nullptr, work); });
  if (failure) return failure->allows_another_try() && vet(open, program);
  experience_.note_vetted(program);
  experience_.save();
  return true;
}

Route DefaultDevice::execute(const SessionPointer& open, const Operation& op, const Cpu& cpu,
                             const Residency& residency, Course& course) {
  // Until host memory has changed, a failure can hand the whole call back, to be forwarded as it came.
  Route handed_back = Route::device;
  bool has_failed = false;
  const auto leave_to_the_cpu = [&](const Operation& part, Route reason) {
    if (!course.changed_host) return static_cast<void>(handed_back = reason);
    Guest::admit_default_actions();
    cpu.run(cpu, part);
  };
  const auto try_again = [&](const Operation& part) {
    if (has_failed) return leave_to_the_cpu(part, Route::device_failed);
    handed_back = execute(open, part, cpu, {}, course);
  };
  const auto run_block = [&](const Operation& block, bool fits) {
    if (handed_back != Route::device) return;
    if (!fits || has_failed) return leave_to_the_cpu(block, fits ? Route::device_failed : Route::memory_cap);
    // Parts of a call that has to stream through would only push each other out.
    const Residency none;
    Request request{block, &block == &op ? residency : none};
    const auto failure = run(open, request, cpu.gains);
    course.is_emulated |= request.is_emulated;
    has_failed = failure && !failure->allows_another_try();
    if (failure && !failure->changed_host) return try_again(block);
    course.changed_host = true;
    if (failure) std::ranges::for_each(failure->unfinished, try_again);
  };
  for_each_block(op, open->room(), std::ref(run_block));
  return handed_back;
}

Route DefaultDevice::execute(const Operation& op, const Cpu& cpu, const Residency& residency) {
  const SessionPointer open = session();
  if (open == nullptr) return why_closed();
  Course course;
  const Route route = execute(open, outlined(op), cpu, residency, course);
  if (course.is_emulated && cpu.gains != nullptr) ++cpu.gains->emulated_calls;
  return route;
}

Route DefaultDevice::execute(const Task& task, const Cpu& cpu, const Residency& residency,
                             Progress& progress) {
  const SessionPointer open = session();
  const auto hand_back = [&](Route reason) { return progress.strands > 0 ? Route::device : reason; };
  Task rest = task;
  for (bool is_first = true; open != nullptr; is_first = false) {
    if (!fits(rest, open->room())) return hand_back(Route::memory_cap);
    std::optional<Failure> failure;
    const auto work = [&](Pipeline& pipeline) {
      return pipeline.run(rest, is_first ? residency : Residency{}, progress);
    };
    try {
      open->proxy().rouse();
      runner_.run([&] {
        failure = attempt(*open, modelled_seconds(effort_of(rest), rates(types_of(rest))), traffic(rest),
                          cpu.gains, work);
      });
    } catch (const std::exception& error) {  // Nothing has run.
      note(*open, failure.emplace(error));
    }
    if (progress.is_emulated && !progress.is_declined && cpu.gains != nullptr) ++cpu.gains->emulated_calls;
    if (!failure || progress.is_complete) return progress.is_declined ? Route::special_input : Route::device;
    // Of the tasks with panels that can stall, only QR commits columns before its last.
    Qr* qr = failure->kind == Failure::Kind::stall ? std::get_if<Qr>(&rest) : nullptr;
    const bool can_resume = qr != nullptr && progress.strands < qr->tau.rows();
    if (!failure->allows_another_try() || (progress.strands > 0 && !can_resume)) break;
    if (can_resume) qr->settled = progress.strands;
  }
  return hand_back(open != nullptr ? Route::device_failed : why_closed());
}

}  // namespace offblas
