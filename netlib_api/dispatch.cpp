// Offering a call to the engine, timing it if the CPU gets it, and counting it.
#include "netlib_api/dispatch.hpp"

#include <cstdlib>

#include "core/cost.hpp"
#include "netlib_api/cpu_blas.hpp"
#include "netlib_api/in_place.hpp"
#include "netlib_api/lapack/own_library.hpp"
#include "netlib_api/stopwatch.hpp"
#include "offload/front/plain_loops.hpp"
#include "offload/routing/terms.hpp"

namespace offblas {
namespace {

// A program that has taken control may ask for a report at any time.
bool is_reported() { return this_process().wants_report() || this_process().latest != nullptr; }

// Loading the engine takes a few milliseconds, and no call this small repays starting a device. So it waits
// until such calls have taken ten times as long, unless a report needs its reasons. A stack of tiny matrices
// takes far longer than its flops, by `overhead_seconds`.
bool is_too_soon_for_the_engine(double work, double overhead_seconds) {
  constexpr double most_flops = 2e8;
  constexpr double most_seconds = 0.025;
  const Process& process = this_process();
  return !process.has_sought_engine && settings_now().mode == Mode::automatic && !is_reported() &&
         work < most_flops && process.seconds_without_engine + overhead_seconds < most_seconds;
}

// Why a call of this size is not offered to the engine, or Route::device if it is.
Route route_by_size(const Binding& binding, double work, double overhead_seconds = 0) {
  if (settings_now().mode == Mode::cpu) return Route::cpu_mode;
  if (binding.has_a_small_call || work < *binding.least_flops) return Route::small;
  if (is_too_soon_for_the_engine(work, overhead_seconds)) return Route::too_little_work;
  return engine() != nullptr ? Route::device : Route::no_engine;
}

Cpu cpu_of(const Binding& binding, const Stopwatch& stopwatch) {
  const auto run = [](const Cpu& cpu, const Operation& rest) {
    const InsideCpuBlas inside;
    run_on_cpu(*static_cast<const Binding*>(cpu.context), rest);
  };
  const auto finish = [](const Cpu& cpu, const Task& task, const Progress& progress) {
    const auto& own = *static_cast<const Binding*>(cpu.context);
    return own.finish_task.function(own, task, progress);
  };
  const int threads = binding.thread_count != nullptr ? std::max(binding.thread_count(), 0) : 0;
  const int team = binding.team_size != nullptr ? binding.team_size() : 1;
  return {.routine = binding.routine,
          .file = binding.file,
          .blas_file = binding.blas_file,
          .threads = team > 1 ? 1 : threads,  // Whatever it says, it does not nest.
          .team = team,
          .run = run,
          .finish = finish,
          .context = &binding,
          .lapack = own_lapack(binding),
          .gains = stopwatch.gains(),
          .wants_saving = stopwatch.gains() != nullptr && is_reported()};
}

// Whether the CPU has the call because it is the faster for now.
bool is_declined(Route route) {
  return route == Route::cpu_is_faster || route == Route::too_little_work || route == Route::device_starting;
}

// What has been declined is not then taken piecemeal. The inner calls of any other task or stack are welcome
// back.
void leave_to_the_cpu(Work work, Route reason, auto&& on_cpu) {
  const auto* op = std::get_if<const Operation*>(&work);
  if ((op == nullptr || std::holds_alternative<Stack>(**op)) && !is_declined(reason)) return on_cpu();
  const InsideCpuBlas inside;
  on_cpu();
}

double timed_on_the_cpu(Work work, Route reason, auto&& on_cpu) {
  const double start = seconds_now();
  leave_to_the_cpu(work, reason, on_cpu);
  return seconds_now() - start;
}

// Runs the work on the device, or else calls `on_cpu`. After that, `info` says whether it gave up early.
Route route(const Binding& binding, const Stopwatch& stopwatch, Work work, Route allowed, auto&& on_cpu,
            Progress& progress, const std::int32_t& info = 0) {
  if (allowed == Route::too_little_work) {
    this_process().seconds_without_engine += timed_on_the_cpu(work, allowed, on_cpu);
    return allowed;
  }
  if (allowed != Route::device) {
    leave_to_the_cpu(work, allowed, on_cpu);
    return allowed;
  }
  const Cpu cpu = cpu_of(binding, stopwatch);
  Ticket ticket;
  const Route taken = engine()->offer(work, cpu, ticket, progress);
  // Calls that were too short to offer may also keep the CPU's threads spinning.
  if (ticket.plan.begins_a_spell) refresh_bindings();
  if (taken == Route::device) return taken;
  const double seconds = timed_on_the_cpu(work, taken, on_cpu);
  if (seconds < least_routed_seconds && settings_now().mode == Mode::automatic) {
    const double done = with_work(work, [](const auto& each) { return flops(each); });
    *binding.least_flops =
        std::max(binding.least_flops->load(), std::min(done * slack_of_bounds, most_flops_unrouted));
  }
  engine()->learn(work, cpu, ticket,
                  info == 0 && (is_declined(taken) || taken == Route::no_device) ? seconds : 0);
  return taken;
}

Route route(const Binding& binding, const Stopwatch& stopwatch, const Operation& op, Route allowed,
            auto&& on_cpu) {
  Progress unused;
  return route(binding, stopwatch, &op, allowed, on_cpu, unused);
}

// libblas.so.3 has the reference's quick returns, whatever the library behind it makes of such calls.
bool dispatch_empty(const Binding& binding, Forward forward) {
  if (binding.next_checks) forward.function(forward.state);
  return binding.next_checks;
}

}  // namespace

double least_offered_flops() {
  const Settings& settings = settings_now();
  if (settings.mode == Mode::cpu) return std::numeric_limits<double>::infinity();
  return std::max(settings.min_flops, settings.mode == Mode::automatic ? least_flops_in_auto : 0);
}

bool dispatch(const Binding& binding, const Operation& op, Forward forward) {
  const double work = flops(op);
  if (work == 0) return dispatch_empty(binding, forward);
  const bool forwards = binding.next != nullptr;
  const auto* stack = std::get_if<Stack>(&op);
  const Route allowed =
      route_by_size(binding, work, stack != nullptr ? effort_of(*stack).cpu_overhead_seconds : 0);
  const Stopwatch stopwatch(binding, work, allowed);
  const Route taken = route(binding, stopwatch, op, allowed,
                            [&] { forwards ? forward.function(forward.state) : run_on_cpu(binding, op); });
  stopwatch.stop(op, taken);
  return forwards && taken != Route::device;
}

bool dispatch(const Binding& binding, const Triangular& op, Forward forward) {
  const Structure& structure = op.a.structure;
  const bool is_identity =
      structure.diagonal == Diagonal::unit && (op.a.rows() == 1 || structure.below + structure.above == 0);
  if (is_identity && op.alpha.is_one()) return dispatch_empty(binding, forward);
  return dispatch(binding, op.alpha.present() ? Operation(op) : Operation(product({}, zero, op.b)), forward);
}

bool dispatch(const Binding& binding, const Rearrangement& op, Forward forward) {
  const Map& map = op.map;
  const bool stays_in_place = !map.x.transposed && map.x.storage == map.y.storage;
  const bool only_forwards =
      binding.next != nullptr && flops(map) > 0 && route_by_size(binding, flops(map)) != Route::device;
  if (stays_in_place || only_forwards || !map.reads_x() || flops(map) == 0)
    return dispatch(binding, map, forward);
  // Results would land on elements that are still to be read, so the map reads a copy.
  View original = map.x;
  original.transposed = original.conjugated = false;
  Map from_copy = map;
  from_copy.x.storage.col_stride = original.rows();
  from_copy.x.storage.memory = std::malloc(original.bytes());
  if (from_copy.x.storage.memory == nullptr) {
    move_in_place(map.x, map.y);
    run_plain_loops(Map{map.x.conjugated ? conjugated(map.y) : map.y, map.y, map.yx, zero});
    return false;
  }
  View copy = original;
  copy.storage = from_copy.x.storage;
  run_plain_loops(Map{original, copy, one});
  const bool forwarded = dispatch(binding, from_copy, forward);
  std::free(from_copy.x.storage.memory);
  return forwarded;
}

bool dispatch(const Binding& binding, const Task& task, Forward forward, const void* info,
              Progress& progress) {
  const double work = flops(task);
  if (work <= 0) return dispatch_empty(binding, forward);
  const Route allowed = route_by_size(binding, work);
  const Stopwatch stopwatch(binding, work, allowed);
  const auto on_cpu = [&] { forward.function(forward.state); };
  const Route taken =
      route(binding, stopwatch, &task, allowed, on_cpu, progress, *static_cast<const std::int32_t*>(info));
  stopwatch.stop(task, taken);
  return taken != Route::device;
}

void dispatch_all(const Binding& binding, Index count_of_operations,
                  Operation (*describe)(const void*, Index), const void* state, Forward forward) {
  double work = 0;
  for (Index i = 0; i < count_of_operations; ++i) work += flops(describe(state, i));
  if (work == 0) {
    dispatch_empty(binding, forward);
    return;
  }
  const Route allowed = route_by_size(binding, work);
  const Stopwatch stopwatch(binding, work, allowed);
  Route overall = allowed == Route::device ? Route::small : allowed;
  // The first operation decides whether the whole call is forwarded, since part of one cannot be.
  bool forwarded = false;
  std::optional<Operation> first;
  for (Index i = 0; i < count_of_operations && !forwarded; ++i) {
    const Operation op = describe(state, i);
    if (flops(op) == 0) continue;
    const Route taken = route(binding, stopwatch, op, allowed, [&] {
      forwarded = !first && binding.next != nullptr;
      forwarded ? forward.function(forward.state) : run_on_cpu(binding, op);
    });
    if (overall != Route::device) overall = taken;
    if (!first) first = op;
  }
  stopwatch.stop(*first, overall, work / flops(*first));
}

}  // namespace offblas
