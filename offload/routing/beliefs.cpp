// A kind that has not been measured goes by its routine's nearest that has, scaled so as to err on the low
// side.
#include "offload/routing/beliefs.hpp"

#include <cmath>

namespace offblas {
namespace {

using State = Estimate::State;

const CallKind* nearest_known(const Call& call, const Beliefs& beliefs, auto&& estimate_in) {
  const auto routine = beliefs.kinds.find(call.routine);
  if (routine == beliefs.kinds.end()) return nullptr;
  const auto distance = [&](const CallKind* kind) {
    return std::max(kind->effort.flops / call.flops, call.flops / kind->effort.flops);
  };
  const CallKind* nearest = nullptr;
  for (const auto& [shape, kind] : routine->second) {
    if (estimate_in(kind).state == State::known &&
        (nearest == nullptr || distance(&kind) < distance(nearest)))
      nearest = &kind;
  }
  return nearest;
}

// A call on trial may have been the first on its side, which costs up to as much as changing sides.
double believed(const Estimate& own, double units, double best_case, const Rules& rules, auto&& inferred) {
  switch (own.state) {
    case State::unknown: return inferred();
    case State::on_trial:
      return std::clamp(inferred(), own.pace * units - rules.price_of_a_spell, own.pace * units);
    case State::in_doubt: return own.pace > 0 ? std::min(own.pace * units, best_case) : best_case;
    case State::known: break;
  }
  return own.pace * units;
}

// No limit is known for 16-bit elements, for which some processors have matrix units.
double least_cpu_seconds(const Call& call, const Situation& situation, const Rules& rules) {
  if (is_narrow(call.element)) return 0;
  const int cores =
      situation.cpu_threads > 0 ? std::min(situation.cpu_threads, situation.cores) : situation.cores;
  const double lanes = is_double(call.element) ? 1 : 2;
  return call.cpu_seconds_at(cores * lanes * rules.most_flops_of_a_core);
}

// A larger call takes no less for each byte, and a smaller one no less for each flop.
double inferred_cpu_seconds(const Call& call, double best_case, const Beliefs& beliefs) {
  double seconds = best_case;
  if (const auto library = beliefs.libraries.find(call.library);
      library != beliefs.libraries.end() && library->second.is_probed)
    seconds = call.cpu_seconds_at(library->second.flops_per_second);
  const CallKind* near = nearest_known(call, beliefs, [](const CallKind& kind) { return kind.cpu; });
  if (near == nullptr) return seconds;
  const Effort& other = near->effort;
  return std::max(seconds, near->cpu.pace * std::min(call.flops, other.flops * call.bytes / other.bytes));
}

}  // namespace

const CallKind* kind_of(const Call& call, const Beliefs& beliefs) {
  const auto routine = beliefs.kinds.find(call.routine);
  if (routine == beliefs.kinds.end()) return nullptr;
  const auto found = routine->second.find(call.shape);
  return found != routine->second.end() ? &found->second : nullptr;
}

Costs costs_of(const Call& call, double held_bytes, const Situation& situation, const Beliefs& beliefs) {
  static constexpr CallKind new_kind{};
  const Rules& rules = beliefs.rules;
  const CallKind* found = kind_of(call, beliefs);
  const CallKind& kind = found != nullptr ? *found : new_kind;
  const double least_cpu = least_cpu_seconds(call, situation, rules);
  const double cpu = believed(kind.cpu, call.flops, least_cpu, rules,
                              [&] { return inferred_cpu_seconds(call, least_cpu, beliefs); });

  // What the model misses may grow with the call, or be the same for all.
  const double model = modelled_seconds(call, situation.rates, held_bytes);
  const auto way = held_bytes > 0 ? &CallKind::resident : &CallKind::uploading;
  const auto on_device = [&](Estimate CallKind::OnDevice::*setting, double guess) {
    const auto estimate_in = [&](const CallKind& each) { return each.*way.*setting; };
    return believed(estimate_in(kind), model, guess, rules, [&] {
      const CallKind* near = model < cpu ? nearest_known(call, beliefs, estimate_in) : nullptr;
      if (near == nullptr) return guess;
      return model + (estimate_in(*near).pace - 1) * std::min(model, estimate_in(*near).units);
    });
  };
  double calm = on_device(&CallKind::OnDevice::calm, model);
  const double crowded = on_device(&CallKind::OnDevice::crowded,
                                   std::min(rules.most_slowdown * calm, calm + rules.price_of_a_spell));
  if ((kind.*way).crowded.state == State::known && (kind.*way).calm.state != State::known)
    calm = std::min(calm, crowded);

  // The device serves one call at a time, so a short one may wait for long ones.
  const auto in_line = [&](double seconds) {
    return rules.margin * std::max(seconds, (situation.backlog_seconds + seconds) / situation.callers);
  };
  const int places = std::min(situation.callers, situation.cpu_places());
  return {cpu / places, least_cpu / places, in_line(calm),
          in_line(situation.cpu_threads == 1 ? calm : std::max(calm, crowded))};
}

}  // namespace offblas
