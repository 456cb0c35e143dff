// A call's time corrects the side that ran it, and wears down the trust in what is believed of the other.
#include <cmath>

#include "offload/routing/router.hpp"

namespace offblas {
namespace {

using State = Estimate::State;

struct Sample {
  double seconds;
  double units;
  int callers;               // With several, it varies both ways, and it takes one from each to tell.
  bool may_be_cold = false;  // It may also have allocated, or met another library's spinning threads.
};

bool is_longer_than_a_stall(const Sample& sample, const Rules& rules) {
  return sample.seconds > rules.spin_seconds;
}

// A stall is excused, unless stalls keep coming.
void follow(Estimate& estimate, const Sample& sample, const Rules& rules) {
  const double expected =
      is_longer_than_a_stall(sample, rules) ? sample.seconds : estimate.pace * sample.units;
  const double usual = std::min(sample.seconds, rules.most_slowdown * expected);
  const double seconds = estimate.seconds_excused < rules.price_of_a_spell ? usual : sample.seconds;
  const double weight = std::min(rules.weight_of_a_sample, expected / rules.least_mean_seconds);
  estimate.pace = std::lerp(estimate.pace, seconds / sample.units, weight / sample.callers);
  estimate.seconds_excused =
      std::max(estimate.seconds_excused + sample.seconds - (1 + rules.weight_of_a_sample) * usual, 0.0);
}

// A trial keeps its best sample, since disturbances only ever slow a call down, or with several callers its
// mean. A cold one does not count towards it, unless it is long.
void add_sample(Estimate& estimate, const Sample& sample, double trial_seconds, const Rules& rules) {
  estimate.seconds_unused = 0;
  estimate.units = sample.units;
  if (estimate.state == State::known) return follow(estimate, sample, rules);
  const double pace = sample.seconds / sample.units;
  if (estimate.state != State::on_trial && estimate.calls_tried == 0) estimate.pace = pace;
  estimate.pace = sample.callers > 1 ? std::lerp(estimate.pace, pace, 1.0 / (estimate.calls_tried + 1))
                                     : std::min(estimate.pace, pace);
  if (estimate.state == State::unknown) estimate.state = State::on_trial;
  if (estimate.state == State::in_doubt || !sample.may_be_cold || is_longer_than_a_stall(sample, rules)) {
    estimate.seconds_tried += sample.seconds;
    ++estimate.calls_tried;
  }
  if (estimate.seconds_tried < trial_seconds || estimate.calls_tried < sample.callers) return;
  estimate.state = State::known;
  estimate.seconds_tried = 0;
  estimate.calls_tried = 0;
}

// Among several callers its trial is longer. One stall in a short one would send them all to a slower device.
void sample_the_cpu(Beliefs& beliefs, CallKind& kind, const Ticket& ticket, const Outcome& outcome) {
  const auto& [call, situation, plan] = ticket;
  const double seconds =
      outcome.seconds / std::max(1.0, static_cast<double>(outcome.sharers) / situation.cpu_places());
  kind.has_competed = kind.has_competed || outcome.sharers > situation.cpu_places();
  CpuLibrary& library = beliefs.libraries[call.library];
  if (library.seconds_used > 0) library.seconds_used += situation.seconds_since_cpu;
  add_sample(kind.cpu,
             {seconds, call.flops, situation.callers, library.seconds_used < beliefs.rules.price_of_a_spell},
             situation.callers * beliefs.rules.least_trial_seconds, beliefs.rules);
  library.seconds_used += seconds;
  library.flops_per_second = std::max(library.flops_per_second, call.flops / call.cpu_efficiency / seconds);
}

// Of a crowded call, disturbances are what is measured, so there is no trial. The later calls of a wait for
// calm are neither.
void sample_the_device(const Beliefs& beliefs, CallKind::OnDevice& device, const Ticket& ticket,
                       double seconds) {
  const auto& [call, situation, plan] = ticket;
  const Rules& rules = beliefs.rules;
  const Sample sample{seconds, modelled_seconds(call, situation.rates, call.held_bytes), situation.callers,
                      device.calm.state == State::unknown};
  if (!is_crowded(situation, rules)) return add_sample(device.calm, sample, rules.least_trial_seconds, rules);
  if (beliefs.awaits_calm && situation.seconds_since_cpu > rules.spin_seconds / 2) return;
  if (device.crowded.state != State::known) {
    const double guess = costs_of(call, call.held_bytes, {.rates = situation.rates}, beliefs).crowded;
    device.crowded = {State::known, std::max(guess, seconds / rules.most_slowdown) / sample.units,
                      sample.units};
  }
  follow(device.crowded, sample, rules);
}

// The side that was passed over is doubted once a trial, which changes sides twice, would cost only a small
// share of the time since.
void pass_over(Estimate& estimate, double seconds, const Costs& costs, double patience, const Rules& rules) {
  estimate.seconds_unused += seconds;
  if (estimate.seconds_unused > patience * (std::abs(costs.cpu - costs.calm) + rules.price_of_a_spell))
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

  const bool is_on_the_cpu = outcome.side == Target::cpu;
  const double seconds = outcome.seconds / outcome.sharers;
  is_on_the_cpu ? sample_the_cpu(beliefs, kind, ticket, outcome)
                : sample_the_device(beliefs, device, ticket, seconds);

  const Costs costs = costs_of(call, call.held_bytes, situation, beliefs);
  if (situation.seconds_until_ready > 0)
    beliefs.seconds_forgone += std::max(plan.seconds_forgone, seconds - costs.calm);

  beliefs.awaits_calm = !is_on_the_cpu && was_crowded && (beliefs.awaits_calm || plan.begins_a_spell);
  if (!is_on_the_cpu && (beliefs.awaits_calm || !was_crowded) && kind.cpu.state == State::known)
    beliefs.lost_by_spells =
        std::max(beliefs.lost_by_spells + seconds - std::min(costs.cpu, costs.crowded), 0.0);
  if (!beliefs.awaits_calm && !was_a_trial_of_the_cpu) {
    // A calm call that took longer than was believed counts as it was, so that a spell that fails ends soon.
    const double calm =
        was_crowded || is_on_the_cpu || situation.callers > 1 ? costs.calm : std::max(costs.calm, seconds);
    const double worth = (was_crowded ? seconds : std::min(costs.cpu, costs.crowded)) - calm;
    beliefs.worth_of_calm = std::clamp(beliefs.worth_of_calm + worth, 0.0, beliefs.price_of_a_spell());
  }

  if (is_on_the_cpu && kind.cpu.state == State::known)
    kind.best_cpu_seconds = std::min(kind.best_cpu_seconds, costs.cpu);
  // Never to be slower comes first.
  const bool may_be_held_up = !is_on_the_cpu && kind.best_cpu_seconds < costs.calm;
  pass_over(is_on_the_cpu ? device.calm : kind.cpu, seconds, costs,
            may_be_held_up ? rules.patience_with_the_cpu : rules.patience, rules);
}

void observe_probe(Beliefs& beliefs, const Call& call, double flops_per_second) {
  CpuLibrary& library = beliefs.libraries[call.library];
  library.is_probed = true;
  library.flops_per_second = std::max(library.flops_per_second, flops_per_second);
}

void observe_wait(Beliefs& beliefs, double seconds) {
  beliefs.seconds_forgone = std::max(beliefs.seconds_forgone - seconds, 0.0);
}

}  // namespace offblas
