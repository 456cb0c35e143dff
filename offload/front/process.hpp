// The fronts' process-wide state. Part of the front, so libc is all that it may use.
#pragma once

#include <pthread.h>

#include "offload/front/engine.hpp"
#include "offload/front/fork_barrier.hpp"
#include "offload/front/ledger.hpp"

namespace offblas {

struct Binding;

struct Process {
  bool wants_report() const { return settings.report[0] != '\0'; }

  pthread_once_t settings_once = PTHREAD_ONCE_INIT;
  Settings settings;  // As they were first read. Those of the report and the CPU BLAS stay in force.

  // Null until the program takes control. Settings are never changed or freed, since any thread may hold
  // them.
  std::atomic<const Settings*> latest = nullptr;
  ForkBarrier control;  // Held for the rest of this group.
  const Settings* last_read = nullptr;
  Settings in_cpu_mode;
  Binding* bindings = nullptr;

  pthread_once_t engine_once = PTHREAD_ONCE_INIT;
  std::atomic<bool> has_sought_engine = false;
  std::atomic<const Engine*> engine = nullptr;
  std::atomic<double> seconds_without_engine = 0;  // Of the calls that could have been offered to it.

  Ledger* ledger = nullptr;
  std::atomic<Record*> record = nullptr;
  std::atomic<bool> is_in_ledger = false;
  std::atomic<bool> has_reported = false;
};

// Reads the settings on first use.
Process& this_process();

const Settings& settings_now();

// These two put other settings in force, and return whether that is a change.
bool read_settings_again();
bool use_cpu_mode();

// Nothing that waits for the dynamic linker may be done under it.
ForkBarrier& control_lock();

// Forks that begin after this wait while this front loads the engine.
void put_up_fork_barrier();

// Loads the engine on first use. Null if it cannot be loaded.
const Engine* engine();

// Made on first use, in a forked child too. Null if there is no memory for it.
Record* this_record();

}  // namespace offblas
