// A run is a list of calls whose times are drawn beforehand, so that every policy meets the same luck.
#include "test/routing/simulation.hpp"

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "offload/front/engine.hpp"
#include "offload/routing/router.hpp"

namespace offblas::test {
namespace {

// Of the machine that recorded the traces.
constexpr DeviceRates h100{2.9e-5, 4.9e10, 2.7e12, 5.2e13};
constexpr int cores = 16;
constexpr double staged_bytes_per_second = 2e10;
constexpr double spin_seconds = 0.128;

constexpr double our_spin_seconds = 2e-3;  // In which the CPU takes half as long again.
constexpr double seconds_to_load = 0.012;  // A routine's kernels.
constexpr double seconds_to_allocate = 3e-3;
constexpr double seconds_to_probe = 5e-3;
constexpr double seconds_of_a_stall = 0.02;

struct Event {
  Trace::Step step;
  Times mean;
};

std::vector<Event> events_of(const Trace& trace, const Conditions& conditions, double seconds) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  std::vector<Event> events;
  for (double least = 0; least < seconds;) {
    for (const Trace::Step& step : trace.steps) {
      const Trace::Kind& kind = trace.kinds[step.kind];
      Event& event = events.emplace_back(Event{step, kind.mean});
      const bool is_busy = static_cast<int>(3 * least / seconds) == conditions.busy_third;
      const double slow_seconds = conditions.fp64_flops > 0 && is_double(kind.call.element)
                                      ? kind.call.flops / conditions.fp64_flops
                                      : 0;
      for (Times* times : {&event.step.times, &event.mean}) {
        times->cpu *= is_busy ? conditions.busy_factor : 1;
        times->calm *= is_busy ? std::cbrt(conditions.busy_factor) : 1;  // Its host's share is the lesser.
        times->crowded = std::max(times->crowded, conditions.crowding * times->calm) + slow_seconds;
        times->calm += slow_seconds;
      }
      for (const auto side : {&Times::cpu, &Times::calm, &Times::crowded}) {
        double& time = event.step.times.*side;
        if (conditions.noise > 0)
          time = time * (1 + conditions.noise * (2 * uniform() - 1)) +
                 (uniform() < 0.005 ? std::min(seconds_of_a_stall, 20 * time) : 0);
      }
      least += step.gap + std::min(event.mean.cpu, event.mean.calm);
    }
  }
  return events;
}

class Machine {
 public:
  Machine(const Trace& trace, const Conditions& conditions) : trace_(trace), conditions_(conditions) {}

  double cpu_flops(Element element) const { return conditions_.cpu_flops * (is_double(element) ? 1 : 2); }
  double now() const { return now_; }
  void pass(double seconds) { now_ += seconds; }

  Situation situation(const Trace::Step& step) const {
    const Trace::Kind& kind = trace_.kinds[step.kind];
    DeviceRates rates = h100;
    if (conditions_.fp64_flops > 0 && is_double(kind.call.element))
      rates.flops_per_second = conditions_.fp64_flops;
    const auto ready = ready_.find(kind.call.routine);
    const double wait = ready != ready_.end()
                            ? std::max(ready->second - now_, 0.0)
                            : seconds_to_load + (ready_.empty() ? conditions_.start_seconds : 0);
    return {rates, wait, 0, now_ - last_seen_end_, step.callers, cores, kind.threads};
  }

  // Returns the seconds waited.
  double get_ready(const Trace::Step& step, double patience) {
    const double wait = situation(step).seconds_until_ready;
    ready_.emplace(trace_.kinds[step.kind].call.routine, now_ + wait);
    pass(std::min(wait * (1 + 1e-9), patience));
    return std::min(wait, patience);
  }

  bool holds(const Trace::Step& step) const { return resident_.contains(step.repeated_bytes); }

  double run_on_cpu(const Trace::Step& step, double seconds) {
    seconds += std::clamp(last_device_end_ + our_spin_seconds - now_, 0.0, seconds) / 2;
    now_ += seconds;
    if (trace_.kinds[step.kind].threads > 1) last_cpu_end_ = last_seen_end_ = now_;
    return seconds;
  }

  void run_unseen(const Trace::Step& step) {
    const double seen = last_seen_end_;
    run_on_cpu(step, step.times.cpu);
    last_seen_end_ = seen;
  }

  double run_on_device(const Trace::Step& step, bool admits) {
    const Times& times = step.times;
    const double spinning = std::clamp(last_cpu_end_ + spin_seconds - now_, 0.0, times.crowded);
    double seconds = spinning + (1 - spinning / times.crowded) * times.calm;
    if (!holds(step)) seconds += step.repeated_bytes / staged_bytes_per_second;
    if (admits) resident_.insert(step.repeated_bytes);
    const double bytes = trace_.kinds[step.kind].call.bytes;
    if (bytes > 2 * allocated_bytes_) {
      seconds += seconds_to_allocate;
      allocated_bytes_ = bytes;
    }
    last_device_end_ = now_ += seconds;
    return seconds;
  }

 private:
  const Trace& trace_;
  const Conditions& conditions_;
  double now_ = 0;
  double last_cpu_end_ = -1;
  double last_seen_end_ = -1;  // By routing.
  double last_device_end_ = -1;
  double allocated_bytes_ = 0;
  std::map<std::uint64_t, double> ready_;  // When each routine is.
  std::set<double> resident_;              // An operand goes by its size.
};

double seconds_by_choice(Machine machine, const std::vector<Event>& events,
                         bool (*picks_the_device)(const Times&)) {
  for (const auto& [step, mean] : events) {
    machine.pass(step.gap);
    if (picks_the_device(mean)) {
      machine.get_ready(step, INFINITY);
      machine.run_on_device(step, true);
    } else {
      machine.run_on_cpu(step, step.times.cpu);
    }
  }
  return machine.now();
}

// It offers calls as the front does, and carries plans out as the broker does.
double seconds_by_routing(Machine machine, const Trace& trace, const std::vector<Event>& events,
                          const Rules& rules) {
  Beliefs beliefs{rules};
  std::map<double, double> seconds_lost;
  std::map<std::uint64_t, double> least_flops;
  for (const auto& [step, mean] : events) {
    machine.pass(step.gap);
    Ticket ticket{trace.kinds[step.kind].call};
    auto& [call, situation, plan] = ticket;
    if (call.flops < least_flops[call.routine]) {
      machine.run_unseen(step);
      continue;
    }
    const double bytes = step.repeated_bytes;
    if (machine.holds(step)) {
      call.held_bytes = bytes;
    } else {
      call.candidates[0] = {bytes, 2e-3 + bytes * 3.3e-10, seconds_lost[bytes]};
    }
    plan = decide(call, situation = machine.situation(step), beliefs);
    if (plan.probes) {
      machine.run_on_cpu(step, seconds_to_probe);
      observe_probe(beliefs, call, machine.cpu_flops(call.element));
      plan = decide(call, situation = machine.situation(step), beliefs);
    }
    if (plan.gets_ready) {
      observe_wait(beliefs, machine.get_ready(step, plan.wait_seconds));
      if (plan.wait_seconds > 0) plan = decide(call, situation = machine.situation(step), beliefs);
    }
    seconds_lost[bytes] += plan.seconds_lost[0];
    const double seconds = plan.side == Target::cpu ? machine.run_on_cpu(step, step.times.cpu)
                                                    : machine.run_on_device(step, plan.admits[0]);
    observe(beliefs, ticket, {plan.side, seconds * step.callers, step.callers});
    if (plan.begins_a_spell) least_flops.clear();
    if (plan.side == Target::cpu && seconds * step.callers < least_routed_seconds)
      least_flops[call.routine] = std::min(call.flops * slack_of_bounds, most_flops_unrouted);
  }
  return machine.now();
}

}  // namespace

Totals simulate(const Trace& trace, const Conditions& conditions, const Rules& rules, double seconds) {
  const std::vector<Event> events = events_of(trace, conditions, seconds);
  const Machine machine(trace, conditions);
  const auto by = [&](bool (*choice)(const Times&)) { return seconds_by_choice(machine, events, choice); };
  const double plain = by([](const Times&) { return false; });
  return {seconds_by_routing(machine, trace, events, rules), plain,
          std::min({plain, by([](const Times&) { return true; }),
                    by([](const Times& mean) { return mean.calm < mean.cpu; }),
                    by([](const Times& mean) { return mean.crowded < mean.cpu; })})};
}

}  // namespace offblas::test
