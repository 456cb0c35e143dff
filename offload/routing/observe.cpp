// A call's time corrects the side that ran it, and wears down the trust in what is believed of the other.
#include <cmath>
#include <utility>

#include "offload/routing/router.hpp"

namespace offblas {
namespace {

using State = Estimate::State;

// A trial keeps its best sample, since disturbances only ever slow a call down. One that `may_be_cold` also
// allocates, or meets another library's spinning threads, and so does not end a trial unless it is long.
void add_sample(Estimate& estimate, double seconds, double units, bool may_be_cold, const Rules& rules) {
  const double pace = seconds / units;
  const double unused = std::exchange(estimate.seconds_unused, 0);
  if (estimate.state == State::known) {
    estimate.pace = std::lerp(estimate.pace, std::min(pace, rules.most_slowdown * estimate.pace),
                              rules.weight_of_a_sample);
    estimate.last_interval = std::max(estimate.last_interval - seconds, 0.0);
    return;
  }
  const bool begins = estimate.state != State::on_trial && estimate.seconds_tried == 0;
  estimate.pace = begins ? pace : std::min(estimate.pace, pace);
  if (begins) estimate.last_interval = unused;
  if (estimate.state == State::unknown) {
    estimate.state = State::on_trial;
    may_be_cold = true;
  }
  if (estimate.state == State::in_doubt || !may_be_cold || seconds > rules.most_slowdown * rules.spin_seconds)
    estimate.seconds_tried += seconds;
  if (estimate.seconds_tried < rules.least_trial_seconds) return;
  estimate.state = State::known;
  estimate.seconds_tried = 0;
}

// A trial changes sides twice.
double price_of_a_trial(const Costs& costs, const Rules& rules) {
  return std::abs(costs.cpu - costs.calm) + rules.price_of_a_spell;
}

void pass_over(Estimate& estimate, double seconds, double least_seconds, double most_seconds,
               const Rules& rules) {
  estimate.seconds_unused += seconds;
  if (estimate.seconds_unused >
      std::max(least_seconds, std::min(rules.growth_of_patience * estimate.last_interval, most_seconds)))
    estimate.state = State::in_doubt;
}

}  // namespace

void observe(Beliefs& beliefs, const Ticket& ticket, const Outcome& outcome) {
  const auto& [call, situation, plan] = ticket;
  if (plan.admits_any()) return;  // Its time is that of an investment.
  const Rules& rules = beliefs.rules;
  CallKind& kind = beliefs.kinds[call.routine][call.shape];
  kind.effort = call;
  CallKind::OnDevice& device = call.held_bytes > 0 ? kind.resident : kind.uploading;
  const bool was_crowded = is_crowded(situation, rules);
  const bool was_a_trial_of_the_cpu = kind.cpu.state == State::in_doubt;

  double seconds = outcome.seconds;
  if (outcome.side == Target::cpu) {
    seconds /= std::max(1.0, static_cast<double>(outcome.sharers) / situation.cpu_places());
    CpuLibrary& library = beliefs.libraries[call.library];
    add_sample(kind.cpu, seconds, call.flops, library.seconds_used < rules.spin_seconds, rules);
    library.seconds_used += seconds;
    library.flops_per_second = std::max(library.flops_per_second, call.flops / call.cpu_efficiency / seconds);
  } else {
    seconds /= outcome.sharers;
    const double model = modelled_seconds(call, situation.rates, call.held_bytes);
    if (!was_crowded) {
      add_sample(device.calm, seconds, model, false, rules);
    } else if (!beliefs.awaits_calm || situation.seconds_since_cpu < rules.spin_seconds / 2) {
      // Here disturbances are what is measured, so there is no trial. Later calls of a spell are partly calm.
      if (device.crowded.state != State::known) {
        const Costs guess = costs_of(call, call.held_bytes, {.rates = situation.rates}, beliefs);
        device.crowded = {State::known, guess.crowded / model};
      }
      add_sample(device.crowded, seconds, model, false, rules);
    }
  }

  const Costs costs = costs_of(call, call.held_bytes, situation, beliefs);
  if (situation.seconds_until_ready > 0)
    beliefs.seconds_forgone += std::max(plan.seconds_forgone, costs.cpu - costs.calm);

  // A spell that is a trial has to earn its worth anew.
  beliefs.awaits_calm =
      outcome.side == Target::device && was_crowded && (beliefs.awaits_calm || plan.begins_a_spell);
  if (plan.begins_a_spell && device.calm.state != State::known)
    beliefs.worth_of_calm = rules.least_trial_seconds;
  if (!beliefs.awaits_calm && !was_a_trial_of_the_cpu) {
    const double otherwise =
        was_crowded ? outcome.seconds / outcome.sharers : std::min(costs.cpu, costs.crowded);
    beliefs.worth_of_calm =
        std::clamp(beliefs.worth_of_calm + otherwise - costs.calm, 0.0, rules.price_of_a_spell);
  }

  if (outcome.side == Target::cpu) {
    const double wait = rules.most_patience * price_of_a_trial(costs, rules);
    pass_over(device.calm, seconds, wait, wait, rules);
  } else {
    // Never to be slower comes first, so a CPU that may only have been held up is tried sooner.
    const double price = price_of_a_trial(costs, rules);
    const bool was_maybe_held_up = kind.cpu.pace > 0 && costs.cpu < rules.most_slowdown * costs.calm;
    pass_over(kind.cpu, seconds, (was_maybe_held_up ? rules.first_patience : rules.most_patience) * price,
              rules.most_patience * price, rules);
  }
}

void observe_probe(Beliefs& beliefs, const Call& call, double flops_per_second) {
  CpuLibrary& library = beliefs.libraries[call.library];
  library.is_probed = true;
  library.flops_per_second = std::max(library.flops_per_second, flops_per_second);
}

void observe_wait(Beliefs& beliefs, double seconds) {
  beliefs.seconds_forgone = std::max(beliefs.seconds_forgone - seconds / beliefs.rules.weight_of_losses, 0.0);
}

}  // namespace offblas
