// In `auto`, start-up and compilation happen behind calls that go on to the CPU.
#include "offload/routing/broker.hpp"

#include "core/lapack/lapack.hpp"
#include "host_cache/host_limits.hpp"
#include "offload/routing/overlap.hpp"

namespace offblas {
namespace {

// A program may end just as the device has started. So either one call repays that, or those before it have
// lost as much. An operand that keeps coming back unchanged is better evidence of more to come.
constexpr double least_seconds_at_stake = start_seconds;
constexpr double least_seconds_lost_by_an_operand = 0.3;

// Kernels that were compiled before load quickly, so a call waits for new ones for this share of its saving.
constexpr double share_spent_on_loading = 0.2;

// Operands are only followed in calls that they could bring down to this share of their time.
constexpr double most_resident_share = 0.75;

constexpr double least_undisturbed_seconds = 0.015;

// A LAPACK routine on the CPU may call back, and is still one caller.
[[gnu::tls_model("initial-exec")]] thread_local const Cpu* outermost_call = nullptr;

double patience_for_starting(double cpu_seconds, bool has_no_spare_core) {
  constexpr double usual_seconds = start_seconds + compile_seconds;
  if (cpu_seconds >= usual_seconds) return cpu_seconds;
  // A driver that starts beside a BLAS on every core slows both down by more than waiting for it takes.
  return has_no_spare_core ? usual_seconds : 0;
}

double patience_for_kernels(double saving) {
  return saving >= compile_seconds ? saving : share_spent_on_loading * saving;
}

double total_bytes(const Inputs& inputs) {
  double total = 0;
  for (const Input& input : inputs) total += input.bytes;
  return total;
}

bool is_large(const Input& input) { return input.bytes >= least_resident_bytes; }

}  // namespace

Broker::Broker(const Front& front, DeviceUse& use)
    : settings_(front.settings),
      device_(front, use),
      while_idle_(may_have_a_device(settings_) ? Route::too_little_work : Route::no_device),
      core_use_(GroupLimits().processors) {}

// A call that is no deeper in the stack than the outermost one shows that the thread has left that by
// longjmp.
void Broker::enter(const Cpu& call) {
  if (outermost_call == nullptr) ++callers_;
  if (outermost_call == nullptr || &call >= outermost_call) outermost_call = &call;
}

// Returns how many threads were in calls, with this one.
int Broker::leave(const Cpu& call) {
  if (outermost_call != &call) return std::max(callers_.load(), 1);
  outermost_call = nullptr;
  return std::max(callers_--, 1);
}

Broker::Plan Broker::forced_plan(const Workload& load) {
  Plan plan{{modelled_seconds(load, device_.rates(load.types))}};
  if (settings_.cache == CacheMode::off) return plan;
  for (Input input : load.inputs) {
    const bool held = device_.holds(input.operand);
    input.admit = is_large(input) && reuse_.repeats(input.operand) && !held;
    if (held || is_large(input)) plan.inputs.add(input);
  }
  return plan;
}

Broker::Plan Broker::plan_for(const Workload& load, const Cpu& cpu, double cpu_seconds) {
  const DeviceRates rates = device_.rates(load.types);
  const auto bid_with = [&](double resident_bytes) {
    return Bid{modelled_seconds(load, rates, resident_bytes), resident_bytes > 0, backlog_seconds_, callers_};
  };
  const auto seconds_with = [&](double resident_bytes) {
    return std::min(cpu_seconds / callers_, router_.device_seconds(load, cpu, bid_with(resident_bytes)));
  };
  Plan plan{bid_with(0)};
  if (total_bytes(load.inputs) == 0 || !device_.may_keep_operands()) return plan;

  Inputs held;
  Inputs others;
  for (const Input& input : load.inputs) {
    const bool is_held = device_.holds(input.operand);
    if (!is_held && !is_large(input)) continue;
    plan.inputs.add(input);
    (is_held ? held : others).add(input);
  }
  const double held_bytes = total_bytes(held);
  const double seconds = seconds_with(held_bytes);
  plan.bid = bid_with(held_bytes);
  for (const Input& input : held) reuse_.repay(input.operand, seconds_with(0) - seconds);
  if (seconds_with(total_bytes(plan.inputs)) >= most_resident_share * seconds) return plan;

  others.remove_if([&](const Input& input) { return !reuse_.repeats(input.operand); });
  const double loss = seconds - seconds_with(held_bytes + total_bytes(others));
  for (Input& input : plan.inputs) {
    if (loss <= (1 - most_resident_share) * seconds ||
        std::ranges::count(others, input.operand, &Input::operand) == 0)
      continue;
    const auto account =
        reuse_.charge(input.operand, loss * input.bytes / total_bytes(others), rates.link_bytes_per_second);
    input.admit = account.is_due;
    plan.seconds_lost = std::max(plan.seconds_lost, account.seconds_lost);
  }
  return plan;
}

bool Broker::repays_starting(double seconds_ahead, double seconds_lost) {
  if (std::max(seconds_at_stake_.load(), seconds_ahead) >= least_seconds_at_stake) return true;
  if (seconds_lost < least_seconds_lost_by_an_operand) return false;
  device_.look_for_obstacles();
  return device_.may_keep_operands();
}

template <class Op>
Route Broker::choose(const Op& op, const Workload& load, const Cpu& cpu, Plan& plan) {
  if (settings_.mode == Mode::device) {
    const Route route = device_.start(load.types, endless);
    if (route != Route::device) return route;
    plan = forced_plan(load);
    if (cpu.gains != nullptr) plan.cpu_seconds = router_.cpu_seconds(load, cpu);
    return route;
  }
  const double cpu_seconds = router_.cpu_seconds(load, cpu);
  const double own_seconds = cpu_seconds / callers_;
  plan = plan_for(load, cpu, cpu_seconds);
  plan.cpu_seconds = cpu_seconds;
  const bool is_untouched = !device_.has_ever_started();
  const bool has_no_spare_core = is_untouched && core_use_.is_full();
  if (is_untouched && !repays_starting(saving_with_a_good_gpu(load, own_seconds), plan.seconds_lost))
    return while_idle_;
  const bool was_open = device_.is_open();
  if (const Route route = device_.start(load.types, patience_for_starting(cpu_seconds, has_no_spare_core));
      route != Route::device)
    return route;
  if (!was_open) plan.bid.modelled_seconds = modelled_seconds(load, device_.rates(load.types));

  const bool is_wanted = plan.admits() || router_.prefers_device(load, cpu, plan.bid);
  // An operand that is on its way to residence should find the kernels ready.
  if (!is_wanted && plan.seconds_lost < least_seconds_lost_by_an_operand) return Route::cpu_is_faster;
  const double saving = is_wanted ? cpu_seconds - plan.bid.modelled_seconds : 0;
  const Route route = device_.prepare(programs_for(op), patience_for_kernels(saving));
  return is_wanted ? route : Route::cpu_is_faster;
}

template <class Op>
Route Broker::serve(const Op& op, const Cpu& cpu, auto&& execute) {
  enter(cpu);
  if (const Route obstacle = device_.obstacle(); obstacle != Route::device) return obstacle;
  const auto arrival = std::chrono::steady_clock::now();
  const Workload load(op);
  Plan plan;
  try {
    if (const Route route = choose(op, load, cpu, plan); route != Route::device) return route;
    if (operands_overlap(op)) return Route::operands_overlap;
  } catch (const std::exception& error) {
    device_.announce(Failure(error));
    return Route::device_failed;
  }
  for (const Input& input : plan.inputs) {
    if (input.admit) reuse_.invest(input.operand, device_.rates(load.types).link_bytes_per_second);
  }

  const bool alone = backlog_seconds_.fetch_add(plan.bid.modelled_seconds) < 1e-9;
  const auto start = std::chrono::steady_clock::now();
  const Route route = execute(Residency{plan.inputs, address_of(__builtin_frame_address(0))});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  backlog_seconds_ -= plan.bid.modelled_seconds;
  if (route != Route::device) return route;
  leave(cpu);
  if (cpu.gains != nullptr && plan.cpu_seconds > 0) {
    const std::chrono::duration<double> waited = start - arrival;
    cpu.gains->saved_nanoseconds += static_cast<Index>((plan.cpu_seconds - (waited + taken).count()) * 1e9);
  }
  try {
    if (alone && !plan.admits()) router_.learn_device(load, cpu, plan.bid, taken.count());
  } catch (const std::bad_alloc&) {
    // The lesson is lost.
  }
  return route;
}

Route Broker::offer(const Operation& op, const Cpu& cpu) {
  return serve(op, cpu, [&](const Residency& residency) { return device_.execute(op, cpu, residency); });
}

Route Broker::offer(const Task& task, const Cpu& cpu, Progress& progress) {
  return serve(task, cpu,
               [&](const Residency& residency) { return device_.execute(task, cpu, residency, progress); });
}

void Broker::learn(const Workload& load, const Cpu& cpu, double seconds) {
  const int callers = leave(cpu);
  if (device_.obstacle() != Route::device || seconds <= 0) return;
  // A compiler takes a core from a library that counts on all of them, which stalls it for whole time slices.
  if (device_.is_busy() && seconds < least_undisturbed_seconds) return;
  seconds_at_stake_ += saving_with_a_good_gpu(load, seconds / callers);
  router_.learn_cpu(load, cpu, seconds);
}

}  // namespace offblas
