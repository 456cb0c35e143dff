// Where a call runs, and what is learned from it. These have no clock, lock, thread or file.
#pragma once

#include "offload/routing/beliefs.hpp"

namespace offblas {

Plan decide(const Call& call, const Situation& situation, const Beliefs& beliefs);

// Whether so many more resident bytes could matter. If not, the call's inputs are not worth a look.
bool may_gain_by_residency(const Call& call, double bytes, const Situation& situation,
                           const Beliefs& beliefs);

void observe(Beliefs& beliefs, const Ticket& ticket, const Outcome& outcome);

// These two follow the steps of a plan.
void observe_probe(Beliefs& beliefs, const Call& call, double flops_per_second);
void observe_wait(Beliefs& beliefs, double seconds);

}  // namespace offblas
