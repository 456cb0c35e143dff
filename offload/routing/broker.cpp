// In `auto`, a call waits for start-up and compilation only where that is faster than the CPU.
#include "offload/routing/broker.hpp"

#include <unistd.h>

#include "core/lapack/algorithm.hpp"
#include "offload/routing/overlap.hpp"

namespace offblas {
namespace {

// A call waits for the device if that is faster even with a CPU this much faster than it seems.
constexpr double doubt = 1.4;

// Opening a session beside the threads that a probe has left spinning takes most of this.
constexpr double least_seconds_worth_waiting = 0.12;

// Otherwise the work goes on behind the calls, and slows them. A program may end just as it is done, so
// earlier calls must have lost a few times what it takes. An operand that keeps coming back unchanged is
// better evidence.
constexpr double losses_for_a_start = 3;
constexpr double least_seconds_at_stake = 0.09;
constexpr double most_seconds_at_stake = start_seconds;
constexpr double least_seconds_lost_by_an_operand = 0.3;

// A call that is not worth the whole wait still gives it this share of its saving.
constexpr double share_spent_on_loading = 0.2;

// Timing the CPU BLAS leaves its threads spinning on every core for a tenth of a second, just as staging
// needs them. So a call that the device wins even against cores at their peak goes there without that.
constexpr double unbeatable_margin = 1.25;

// A copy across so much memory is NumPy's, and a LAPACK call follows.
constexpr Index least_bytes_of_a_sign = 128 << 20;

// Operands are only followed in calls that they could bring down to this share of their time.
constexpr double most_resident_share = 0.75;

constexpr double least_undisturbed_seconds = 0.015;

// A LAPACK routine on the CPU may call back, and is still one caller.
[[gnu::tls_model("initial-exec")]] thread_local const Cpu* outermost_call = nullptr;

double total_bytes(const Inputs& inputs) {
  double total = 0;
  for (const Input& input : inputs) total += input.bytes;
  return total;
}

bool is_large(const Input& input) { return input.bytes >= least_resident_bytes; }

Route reason_while_idle(const Settings& settings) {
  return may_have_a_device(settings) ? Route::too_little_work : Route::no_device;
}

}  // namespace

Broker::Broker(const Front& front, DeviceUse& use)
    : front_(front),
      device_(front, use),
      while_idle_(reason_while_idle(front.settings())),
      spare_(front.settings().environment),
      core_use_(limits_.processors),
      copy_threads_(
          std::min({allowed_processors(), limits_.processors,
                    static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / front.settings().ranks.local_count})),
      next_stake_(least_seconds_at_stake) {}

void Broker::reconsider() {
  while_idle_ = reason_while_idle(front_.settings());
  device_.reconsider();
}

// Products in double precision are the likeliest calls. A CPU's compiler would only take cores from the
// program.
Route Broker::start() {
  const Route route = device_.start({Element::f32, Element::f32}, endless);
  const View square = column_major(nullptr, Element::f64, 2, 2, 2);
  const Product likely = product({one, square, square}, zero, square);
  if (route == Route::device && device_.is_gpu() && device_.start(types_of(likely), 0) == Route::device)
    device_.prepare(programs_for(likely), 0);
  return route;
}

// A call that is no deeper in the stack than the outermost one shows that the thread has left that by
// longjmp.
void Broker::enter(const Cpu& call) {
  if (outermost_call == nullptr) {
    ++callers_;
    spare_.count_calls(1);
  }
  if (outermost_call == nullptr || &call >= outermost_call) outermost_call = &call;
}

// Returns how many threads were in calls, with this one.
int Broker::leave(const Cpu& call) {
  if (outermost_call != &call) return std::max(callers_.load(), 1);
  outermost_call = nullptr;
  spare_.count_calls(-1);
  return std::max(callers_--, 1);
}

Broker::Plan Broker::forced_plan(const Workload& load) {
  Plan plan{{modelled_seconds(load, device_.rates(load.types))}};
  if (front_.settings().cache == CacheMode::off) return plan;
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
    if (!is_held && (!is_large(input) || !device_.may_keep(input.operand))) continue;
    plan.inputs.add(input);
    (is_held ? held : others).add(input);
  }
  const double held_bytes = total_bytes(held);
  const double seconds = seconds_with(held_bytes);
  plan.bid = bid_with(plan.resident_bytes = held_bytes);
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

bool Broker::repays_starting(double seconds_lost) {
  if (seconds_at_stake_ >= next_stake_) {
    next_stake_ = std::clamp(losses_for_a_start * device_.seconds_until_ready({}), least_seconds_at_stake,
                             most_seconds_at_stake);
    if (seconds_at_stake_ >= next_stake_) return true;
  }
  if (seconds_lost < least_seconds_lost_by_an_operand) return false;
  device_.look_for_obstacles();
  return device_.may_keep_operands();
}

// The least that the call could take on the CPU, if the device is sure to take less. Otherwise zero.
double Broker::seconds_beyond_any_cpu(const auto& op, const Workload& load, const Cpu& cpu) {
  if (load.flops < least_probed_flops || callers_ > 1 || is_narrow(load.types.input) ||
      router_.knows_cpu(load, cpu) || while_idle_ == Route::no_device)
    return 0;
  const double cores = limits_.online_processors();
  const double peak = cores * most_flops_of_a_core * (is_double(load.types.input) ? 1 : 2);
  const double least = load.flops / (peak * load.cpu_efficiency);
  const double wait = device_.seconds_until_ready(programs_for(op));
  const double on_device =
      router_.device_seconds(load, cpu, {modelled_seconds(load, device_.rates(load.types))});
  return least > unbeatable_margin * (wait + on_device) ? least : 0;
}

// A probe need not go on once it shows that the call is too short to wait for a start.
double Broker::seconds_on_the_cpu(const auto& op, const Workload& load, const Cpu& cpu) {
  if (load.flops < least_probed_flops || device_.is_open() || router_.knows_cpu(load, cpu))
    return router_.cpu_seconds(load, cpu);
  const double wait = device_.seconds_until_ready(programs_for(op));
  return router_.cpu_seconds(load, cpu, std::max(least_seconds_worth_waiting, wait));
}

// What a probe finds for the report's sake must not change where later calls go.
double Broker::seconds_for_the_report(const Workload& load, const Cpu& cpu) {
  return (router_.knows_cpu(load, cpu) || load.flops < least_probed_flops ? router_ : prober_)
      .cpu_seconds(load, cpu);
}

// Nothing if the device is not to start.
std::optional<double> Broker::patience_for_starting(const auto& op, const Workload& load, const Plan& plan) {
  const bool is_untouched = !device_.has_ever_started();
  const bool has_no_spare_core = is_untouched && core_use_.is_full();
  const double own_seconds = plan.cpu_seconds / callers_;
  if (own_seconds >= least_seconds_worth_waiting && while_idle_ != Route::no_device) {
    const double wait = device_.seconds_until_ready(programs_for(op));
    // A start that has gone on for a while has its patience counted from its beginning.
    if (wait + modelled_seconds(load, device_.rates(load.types)) < own_seconds / doubt)
      return own_seconds + (is_untouched ? 0 : start_seconds);
  }
  if (is_untouched && !repays_starting(plan.seconds_lost)) return {};
  // A driver that starts beside a BLAS on every core slows both down by more than waiting for it takes.
  return has_no_spare_core ? 2 * start_seconds : 0;
}

Route Broker::await_kernels(const Programs& programs, double saving, const Plan& plan) {
  const double wait = device_.seconds_until_ready(programs);
  if (doubt * wait <= saving) return device_.prepare(programs, saving);
  const bool is_due = seconds_at_stake_ >= std::min(wait, most_seconds_at_stake) ||
                      plan.seconds_lost >= least_seconds_lost_by_an_operand;
  return is_due ? device_.prepare(programs, share_spent_on_loading * saving) : Route::device_starting;
}

template <class Op>
Route Broker::choose(const Op& op, const Workload& load, const Cpu& cpu, Plan& plan) {
  if (front_.settings().mode == Mode::device) {
    const Route route = device_.start(load.types, endless);
    if (route != Route::device) return route;
    plan = forced_plan(load);
    return device_.prepare(programs_for(op), endless);
  }
  const double unbeatable = seconds_beyond_any_cpu(op, load, cpu);
  const double cpu_seconds = unbeatable > 0 ? unbeatable : seconds_on_the_cpu(op, load, cpu);
  plan = plan_for(load, cpu, cpu_seconds);
  plan.cpu_seconds = unbeatable > 0 ? doubt * unbeatable : cpu_seconds;
  const auto patience = device_.is_open() ? 0 : patience_for_starting(op, load, plan);
  if (!patience) return while_idle_;
  if (const Route route = device_.start(load.types, *patience); route != Route::device) return route;

  // Starting and building may each show what the device's rates are.
  const auto is_wanted = [&] {
    plan.bid.modelled_seconds = modelled_seconds(load, device_.rates(load.types), plan.resident_bytes);
    return plan.admits() || unbeatable > unbeatable_margin * plan.bid.modelled_seconds ||
           router_.prefers_device(load, cpu, plan.bid);
  };
  const bool was_wanted = is_wanted();
  // An operand that is on its way to residence should find the kernels ready.
  if (!was_wanted && plan.seconds_lost < least_seconds_lost_by_an_operand) return Route::cpu_is_faster;
  const Route route =
      await_kernels(programs_for(op), was_wanted ? plan.cpu_seconds - plan.bid.modelled_seconds : 0, plan);
  return was_wanted && (route != Route::device || is_wanted()) ? route : Route::cpu_is_faster;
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
  try {
    if (alone && !plan.admits()) router_.learn_device(load, cpu, plan.bid, taken.count());
    const std::chrono::duration<double> waited = start - arrival;
    if (const double cpu_seconds = cpu.wants_saving ? seconds_for_the_report(load, cpu) : 0; cpu_seconds > 0)
      cpu.gains->saved_nanoseconds += static_cast<Index>((cpu_seconds - (waited + taken).count()) * 1e9);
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

// With other threads in large calls, the cores are theirs.
std::optional<double> Broker::copy(const Map& op, int threads) {
  if (copy_threads_ < 2 || callers_ > (outermost_call != nullptr ? 1 : 0) || operands_overlap(op)) return {};
  const bool is_a_sign = std::max(extent_of(op.x).size(), extent_of(op.y).size()) >= least_bytes_of_a_sign;
  if (is_a_sign && while_idle_ != Route::no_device && !has_anticipated_.exchange(true))
    device_.anticipate(types_of(op));
  return copier_.run(op, std::min(threads, copy_threads_));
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
