// The fronts' process-wide state. Part of the front, so libc is all that it may use.
#pragma once

#include <pthread.h>

#include "offload/front/engine.hpp"
#include "offload/front/ledger.hpp"

namespace offblas {

struct Process {
  pthread_once_t settings_once = PTHREAD_ONCE_INIT;
  Settings settings;

  pthread_once_t engine_once = PTHREAD_ONCE_INIT;
  std::atomic<bool> has_sought_engine = false;
  const Engine* engine = nullptr;

  Ledger* ledger = nullptr;
  std::atomic<Record*> record = nullptr;
  std::atomic<bool> is_in_ledger = false;
  std::atomic<bool> has_reported = false;
};

// Reads the settings on first use.
Process& this_process();

// Forks that begin after this wait while this front loads the engine.
void put_up_fork_barrier();

// Loads the engine on first use. Null if it cannot be loaded.
const Engine* engine();

// Made on first use, in a forked child too. Null if there is no memory for it.
Record* this_record();

}  // namespace offblas
