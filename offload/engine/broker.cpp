// All that routing may not have is here: the clock, the locks, and the state of the device.
#include "offload/engine/broker.hpp"

#include "core/rehearsal.hpp"
#include "database/files.hpp"
#include "offload/engine/errands.hpp"
#include "offload/routing/router.hpp"
#include "offload/run/overlap.hpp"

namespace offblas {
namespace {

using Clock = std::chrono::steady_clock;

// A LAPACK routine on the CPU may call back, and is still one caller.
[[gnu::tls_model("initial-exec")]] thread_local const Cpu* outermost_call = nullptr;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

bool is_large(const Input& input) { return input.bytes >= least_resident_bytes; }

// Products in double precision are the likeliest calls.
Programs likely_programs() {
  const View square = column_major(nullptr, Element::f64, 2, 2, 2);
  return programs_for(product({one, square, square}, zero, square));
}

}  // namespace

Broker::Broker(const Front& front, Record& record)
    : front_(front),
      cores_(processors_of_a_rank(front.settings().ranks.local_count)),
      team_(front, record, cores_),
      expects_a_device_(may_have_a_device(front.settings())),
      memory_(kernel_cache_directory(front.settings().environment)) {
  if (expects_a_device_ && front.settings().mode == Mode::automatic) memory_.recall(beliefs_);
}

void Broker::reconsider() {
  expects_a_device_ = may_have_a_device(front_.settings());
  team_.reconsider();
}

// A CPU's compiler would only take cores from the program.
Route Broker::start() {
  const Route route = supervisor_.start({Element::f32, Element::f32}, endless);
  if (const auto open = supervisor_.session(); open && open->proxy().info().identity.type == "gpu")
    kernels_.prepare(likely_programs(), {Element::f64, Element::f64}, 0);
  return route;
}

// `device` mode may wait to find out.
bool Broker::expects_a_device() {
  if (front_.settings().mode == Mode::device)
    return supervisor_.start({Element::f32, Element::f32}, endless) == Route::device;
  return supervisor_.obstacle() == Route::device && (expects_a_device_ || supervisor_.session() != nullptr);
}

// A call that is no deeper in the stack than the outermost one shows that the thread has left that by
// longjmp.
void Broker::enter(const Cpu& call) {
  if (outermost_call == nullptr) {
    kernels_.count_large_calls(++callers_);
    supervisor_.spare().count_calls(1);
  }
  if (outermost_call == nullptr || &call >= outermost_call) outermost_call = &call;
}

// Returns how many threads were in calls, with this one.
int Broker::leave(const Cpu& call) {
  if (outermost_call != &call) return std::max(callers_.load(), 1);
  outermost_call = nullptr;
  supervisor_.spare().count_calls(-1);
  const int others = --callers_;
  kernels_.count_large_calls(others);
  return std::max(others + 1, 1);
}

// A thread that is bound to one core may still have a library that uses them all. The rest of a team count as
// callers, since they have their cores whether or not they are in a call.
Situation Broker::situation_of(Types types, const Cpu& cpu) {
  return {.rates = experience_.rates(types),
          .backlog_seconds = backlog_seconds_,
          .seconds_since_cpu = seconds_since(last_cpu_call_),
          .callers = std::max({callers_.load(), cpu.team, 1}),
          .cores = std::max({cores_, cpu.threads, cpu.team}),
          .cpu_threads = cpu.threads};
}

Plan Broker::plan_for(const Call& call, const Situation& situation) {
  const std::lock_guard lock(mutex_);
  return decide(call, situation, beliefs_);
}

void Broker::update_beliefs(double cpu_seconds, auto&& update) {
  std::unique_lock lock(mutex_);
  update();
  auto news = memory_.news(beliefs_, expects_a_device_ ? cpu_seconds : 0);
  lock.unlock();
  memory_.keep(std::move(news));
}

// Leaves those that are resident, or count as misses.
void Broker::survey_inputs(Inputs& inputs, Ticket& ticket, const Session* open) {
  Call& call = ticket.call;
  const auto is_held = [&](const Input& input) {
    return open != nullptr && open->residents().holds(input.operand);
  };
  double other_bytes = 0;
  inputs.remove_if([&](const Input& input) {
    const bool held = is_held(input);
    if (!held && (!is_large(input) || !supervisor_.may_keep(input.operand, open))) return true;
    (held ? call.held_bytes : other_bytes) += input.bytes;
    return false;
  });
  if (const std::lock_guard lock(mutex_);
      !may_gain_by_residency(call, other_bytes, ticket.situation, beliefs_))
    return;
  for (const Input& input : inputs) {
    if (is_held(input) || !reuse_.repeats(input.operand)) continue;
    const auto [price, lost] = reuse_.account(input.operand, ticket.situation.rates.link_bytes_per_second);
    if (lost > price) supervisor_.look_for_obstacles();  // Before a device is started for its sake.
    call.candidates.at(&input - inputs.begin()) = {input.bytes, price, lost};
  }
}

// `device` mode has no plan. It waits for everything, and keeps whatever comes back.
Route Broker::force(Work work, const Cpu& cpu, Workload& load) {
  const Route route = kernels_.prepare(kernels_.programs_of(work, cpu.routine, load), load.types, endless);
  const auto open = supervisor_.session();
  if (open == nullptr || front_.settings().cache == CacheMode::off) load.inputs = {};
  const auto is_held = [&](const Input& input) { return open->residents().holds(input.operand); };
  load.inputs.remove_if([&](const Input& input) { return !is_large(input) && !is_held(input); });
  for (Input& input : load.inputs)
    input.admit = is_large(input) && reuse_.repeats(input.operand) && !is_held(input);
  return route;
}

// Most calls are decided by the least that getting ready could take, and so never ask what it would.
Route Broker::follow_plan(Work work, const Cpu& cpu, const Workload& load, Ticket& ticket) {
  auto& [call, situation, plan] = ticket;
  const bool may_be_absent = !expects_a_device_ && situation.seconds_until_ready > 0;
  plan = plan_for(call, situation);
  if (may_be_absent) {
    if (plan.gets_ready) supervisor_.start(load.types, 0);
    return Route::no_device;
  }
  const Programs programs = plan.side == Target::device || plan.gets_ready || plan.probes
                                ? kernels_.programs_of(work, cpu.routine, load)
                                : Programs();
  if (!programs.empty()) {
    situation.seconds_until_ready = kernels_.seconds_until_ready(programs);
    situation.rates = experience_.rates(load.types);
    if (situation.seconds_until_ready > 0) plan = plan_for(call, situation);
  }
  if (plan.probes && seconds_at_a_glance(cpu, load, cores_) >= plan.least_seconds_to_probe) {
    const double rate = probe(cpu, load);
    update_beliefs(endless, [&] { observe_probe(beliefs_, ticket.call, rate); });
    last_cpu_call_ = Clock::now();
    situation.seconds_since_cpu = 0;
    plan = plan_for(call, situation);
  }
  if (plan.side == Target::cpu && !plan.gets_ready) {
    if (!supervisor_.has_ever_started()) return Route::too_little_work;
    return plan.seconds_forgone > 0 ? Route::device_starting : Route::cpu_is_faster;
  }
  const auto beginning = Clock::now();
  const Route route = kernels_.prepare(programs, load.types, plan.wait_seconds);
  if (!plan.gets_ready) return route;
  update_beliefs(0, [&] { observe_wait(beliefs_, seconds_since(beginning)); });
  if (route != Route::device) return route;
  situation = situation_of(load.types, cpu);  // Getting ready may have shown the device's rates.
  plan = plan_for(call, situation);
  return plan.side == Target::device ? Route::device : Route::cpu_is_faster;
}

Route Broker::route(Work work, const Cpu& cpu, Workload& load, Ticket& ticket) {
  const auto open = supervisor_.session();
  if (open != nullptr && !supports(open->proxy().info(), load.types)) return Route::no_fp64;
  ticket = {namer_.describe(load, cpu), situation_of(load.types, cpu)};
  if (open == nullptr)
    ticket.situation.seconds_until_ready = expects_a_device_ ? seconds_to_open_a_session : start_seconds;
  survey_inputs(load.inputs, ticket, open.get());
  const Route route = follow_plan(work, cpu, load, ticket);
  const Plan& plan = ticket.plan;
  for (Input& input : load.inputs) {
    const size_t number = &input - load.inputs.begin();
    input.admit = plan.admits[number];
    if (plan.seconds_lost[number] > 0) reuse_.charge(input.operand, plan.seconds_lost[number]);
    if (plan.seconds_repaid > 0 && open->residents().holds(input.operand))
      reuse_.repay(input.operand, plan.seconds_repaid);
  }
  return route;
}

// Zero if nothing is known of the CPU, and the call is too small to find out for.
double Broker::seconds_for_the_report(const Workload& load, const Cpu& cpu, const Ticket& ticket) {
  const Call call = namer_.describe(load, cpu);
  std::unique_lock lock(mutex_);
  const Costs costs =
      costs_of(call, 0, {.cores = ticket.situation.cores, .cpu_threads = cpu.threads}, beliefs_);
  const CallKind* kind = kind_of(call, beliefs_);
  if (kind != nullptr && kind->cpu.pace > 0) return kind->cpu.pace * call.flops;
  if (beliefs_.libraries[call.library].is_probed || call.flops < beliefs_.rules.least_probed_flops)
    return costs.cpu > costs.least_cpu ? costs.cpu : 0;
  if (!reported_rates_.contains(call.library)) {
    lock.unlock();
    const double rate = probe(cpu, load);
    lock.lock();
    reported_rates_[call.library] = rate;
  }
  return call.cpu_seconds_at(reported_rates_[call.library]);
}

Route Broker::offer(Work work, const Cpu& cpu, Ticket& ticket, Progress& progress) {
  enter(cpu);
  if (const Route obstacle = supervisor_.obstacle(); obstacle != Route::device) return obstacle;
  if (Errands::keep_this_thread()) return Route::cpu_is_faster;  // It has come by way of libblas.so.3.
  const auto arrival = Clock::now();
  const bool is_routed = front_.settings().mode != Mode::device;
  Workload load(work);
  try {
    if (const Route taken = is_routed ? route(work, cpu, load, ticket) : force(work, cpu, load);
        taken != Route::device)
      return taken;
    if (with_work(work, [](const auto& op) { return operands_overlap(op); })) return Route::operands_overlap;
  } catch (const std::exception& error) {
    supervisor_.announce(Failure(error));
    return Route::device_failed;
  }
  const DeviceRates rates = experience_.rates(load.types);
  for (const Input& input : load.inputs) {
    if (input.admit) reuse_.invest(input.operand, rates.link_bytes_per_second);
  }

  const double modelled = modelled_seconds(load, rates, ticket.call.held_bytes);
  backlog_seconds_ += modelled;
  const int sharers = ++device_callers_;
  const auto start = Clock::now();
  const Route taken =
      team_.execute(work, cpu, load, {load.inputs, address_of(__builtin_frame_address(0))}, progress);
  const Outcome outcome{Target::device, seconds_since(start), sharers};
  --device_callers_;
  backlog_seconds_ -= modelled;
  if (taken != Route::device) return taken;
  leave(cpu);
  try {
    if (is_routed) update_beliefs(0, [&] { observe(beliefs_, ticket, outcome); });
    const double seconds = seconds_since(arrival);
    if (const double cpu_seconds = cpu.wants_saving ? seconds_for_the_report(load, cpu, ticket) : 0;
        cpu_seconds > 0)
      cpu.gains->saved_nanoseconds += static_cast<Index>((cpu_seconds - seconds) * 1e9);
  } catch (const std::exception&) {
    // The lesson is lost.
  }
  return taken;
}

void Broker::learn(Work work, const Cpu& cpu, const Ticket& ticket, double seconds) noexcept try {
  const Outcome outcome{Target::cpu, seconds, std::max(leave(cpu) - device_callers_, 1)};
  if (cpu.threads != 1) last_cpu_call_ = Clock::now();
  if (seconds <= 0 || ticket.call.flops == 0 || supervisor_.obstacle() != Route::device) return;
  // A driver takes a core from a library that counts on all of them, which stalls it for whole time slices.
  if (supervisor_.is_busy() && !ticket.situation.has_a_spare_core()) return;
  update_beliefs(seconds, [&] { observe(beliefs_, ticket, outcome); });

  // What a run with a spare worker and compiled kernels would have got ready for is compiled, for the next
  // one.
  Situation next_run = ticket.situation;
  if (next_run.seconds_until_ready == 0 || !expects_a_device_) return;
  next_run.seconds_until_ready = seconds_to_open_a_session;
  if (plan_for(ticket.call, next_run).gets_ready)
    kernels_.compile(kernels_.programs_of(work, cpu.routine, Workload(work)), Wish::Need::some_time);
} catch (const std::exception&) {
  // The lesson is lost.
}

}  // namespace offblas
