// All of routing's constants. Without any one of them, a test in test/routing fails.
#pragma once

namespace offblas {

struct Rules {
  double margin = 1.1;  // The lead that the device needs.

  // A CPU BLAS's threads spin for this long after a call. They slow the device's staging, and any other BLAS.
  // OpenBLAS counts 2^28 ticks of the processor's clock, and a server's may run at only 2 GHz.
  double spin_seconds = 0.14;

  // What the device is taken to lose meanwhile. It is also the allowance for a side's first call, and for
  // stalls.
  double price_of_a_spell = 0.045;

  double least_trial_seconds =
      6e-3;  // So that one time slice lost, or our own threads' spinning, is not all.
  double weight_of_a_sample = 0.25;
  double least_mean_seconds = 0.02;  // Short calls weigh less, so that an estimate is a mean over so long.
  double most_slowdown = 1.5;        // Beyond this, a call counts as stalled.

  // The side that has lost is tried again once the other has run for so many times the price of a trial.
  double patience = 100;
  double patience_with_the_cpu = 20;  // If that has once been the faster.

  // As a share of the call. A program that rewrites a resident operand pays dearly.
  double least_resident_gain = 0.25;

  double most_flops_of_a_core = 1e11;  // Each second, in double precision.
  double least_probed_flops = 1e10;
};

}  // namespace offblas
