// A call goes to the side that is believed to be faster. All else is an investment, and one rule pays for
// those.
#include "offload/routing/router.hpp"

namespace offblas {
namespace {

// What costs once is done when the call in hand, with what has been lost without it, makes up its price.
bool repays(double price, double gain, double seconds_lost) {
  return gain > 0 && gain + seconds_lost >= price;
}

// Of a call that would cost `calm` on the device. A spell keeps it there even at a loss.
double on_the_likely_side(double cpu, double calm, const Situation& situation, const Beliefs& beliefs) {
  return !is_crowded(situation, beliefs.rules) && calm < cpu + beliefs.worth_of_calm ? calm
                                                                                     : std::min(cpu, calm);
}

// Zero if that is too little to matter.
double gain_by_residency(const Call& call, double bytes, const Costs& costs, const Situation& situation,
                         const Beliefs& beliefs) {
  if (bytes == 0) return 0;
  const double without = on_the_likely_side(costs.cpu, costs.calm, situation, beliefs);
  const double gain = without - costs_of(call, call.held_bytes + bytes, situation, beliefs).calm;
  return gain > beliefs.rules.least_resident_gain * without ? gain : 0;
}

// Returns what the call would gain if all candidates were resident.
double plan_residency(Plan& plan, const Call& call, const Costs& costs, const Situation& situation,
                      const Beliefs& beliefs) {
  if (call.held_bytes > 0)
    plan.seconds_repaid =
        on_the_likely_side(costs.cpu, costs_of(call, 0, situation, beliefs).calm, situation, beliefs) -
        on_the_likely_side(costs.cpu, costs.calm, situation, beliefs);
  double bytes = 0;
  for (const Candidate& candidate : call.candidates) bytes += candidate.bytes;
  const double gain = gain_by_residency(call, bytes, costs, situation, beliefs);
  for (size_t input = 0; input < most_inputs && gain > 0; ++input) {
    const Candidate& candidate = call.candidates[input];
    plan.seconds_lost[input] = gain * candidate.bytes / bytes;
    plan.admits[input] = repays(candidate.price, plan.seconds_lost[input], candidate.seconds_lost);
  }
  return gain;
}

// A call on the CPU sets its threads spinning. So in a spell, calls go to the device at a small loss.
// Returns what the device gains once it is calm, with the spell counted in.
double choose_side(Plan& plan, const Costs& costs, bool tries_the_cpu, const Situation& situation,
                   const Beliefs& beliefs) {
  double gain = costs.cpu - costs.calm;
  bool is_better = false;
  if (!is_crowded(situation, beliefs.rules) || beliefs.awaits_calm) {
    gain += tries_the_cpu ? 0 : beliefs.awaits_calm ? beliefs.rules.price_of_a_spell : beliefs.worth_of_calm;
    is_better = gain > 0;
  } else {
    plan.begins_a_spell = repays(beliefs.price_of_a_spell(), std::min(costs.cpu, costs.crowded) - costs.calm,
                                 beliefs.worth_of_calm);
    is_better = plan.begins_a_spell || costs.crowded < costs.cpu;
  }
  plan.side = is_better || plan.admits_any() ? Target::device : Target::cpu;
  return std::max(gain, 0.0);
}

// A driver that works beside a BLAS on every core slows both by more than a wait would take.
void plan_getting_ready(Plan& plan, double gain, const Situation& situation, const Beliefs& beliefs) {
  const double price = situation.seconds_until_ready;
  plan.gets_ready = repays(price, gain, beliefs.seconds_forgone);
  if (plan.gets_ready && (gain >= price || !situation.has_a_spare_core()))
    plan.wait_seconds = std::max(gain, beliefs.rules.most_slowdown * price);
  plan.seconds_forgone = gain;
  plan.side = Target::cpu;
  plan.begins_a_spell = false;
  plan.admits = {};
}

}  // namespace

bool may_gain_by_residency(const Call& call, double bytes, const Situation& situation,
                           const Beliefs& beliefs) {
  const Costs costs = costs_of(call, call.held_bytes, situation, beliefs);
  return gain_by_residency(call, bytes, costs, situation, beliefs) > 0;
}

Plan decide(const Call& call, const Situation& situation, const Beliefs& beliefs) {
  const CallKind* kind = kind_of(call, beliefs);
  const Estimate::State of_the_cpu = kind != nullptr ? kind->cpu.state : Estimate::State::unknown;
  const Costs costs = costs_of(call, call.held_bytes, situation, beliefs);
  Plan plan;
  const double resident_gain = plan_residency(plan, call, costs, situation, beliefs);
  const double gain = choose_side(plan, costs, of_the_cpu == Estimate::State::in_doubt, situation, beliefs);
  if (situation.seconds_until_ready > 0) plan_getting_ready(plan, gain + resident_gain, situation, beliefs);

  // Only where the CPU's best case is what keeps the call there.
  const auto library = beliefs.libraries.find(call.library);
  plan.probes = plan.side == Target::cpu && plan.wait_seconds == 0 &&
                of_the_cpu == Estimate::State::unknown && call.flops >= beliefs.rules.least_probed_flops &&
                situation.callers == 1 && (library == beliefs.libraries.end() || !library->second.is_probed);
  plan.least_seconds_to_probe = situation.seconds_until_ready - beliefs.seconds_forgone;
  return plan;
}

}  // namespace offblas
