// A machine that runs a trace round after round, and keeps its own time.
#pragma once

#include "offload/routing/rules.hpp"
#include "test/routing/trace.hpp"

namespace offblas::test {

// How it differs from the one that recorded the trace.
struct Conditions {
  const char* name;
  double crowding = 1;  // The device is at least so many times slower while the CPU's threads spin.
  double noise = 0;     // The spread of every time. With any, a call in 200 is also stalled.
  int busy_third = 1;
  double busy_factor = 1;       // Of the CPU's times, in that third of the program.
  double fp64_flops = 0;        // Each second, if the GPU is slow at them.
  double start_seconds = 0.03;  // As under `offblas run`.
  double cpu_flops = 5e11;      // Each second, in a probe.
};

struct Totals {
  double routed;
  double plain;
  double best;  // Of the choices that one who knew every kind's mean times could make.
};

// The program lasts for at least so long, with each call on its faster side.
Totals simulate(const Trace& trace, const Conditions& conditions, const Rules& rules = {},
                double seconds = 3);

}  // namespace offblas::test
