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
  const Engine* engine = nullptr;
  Route without_engine = Route::no_engine;  // Why it is null.

  Ledger* ledger = nullptr;
  std::atomic<Record*> record = nullptr;
  std::atomic<bool> is_in_ledger = false;
  std::atomic<bool> has_reported = false;
};

// Reads the settings on first use.
Process& this_process();

// Forks that begin after this wait for the ForkBarriers that this front gives the engine.
void put_up_fork_barriers();

// If this is the main thread, its exit will close the device before any exit handler runs. ExitGuard does
// what it can for the exits of other threads.
void close_device_at_main_exit();

// Loads the engine on first use. Null if it cannot be loaded.
const Engine* engine();

// Made on first use, in a forked child too. Null if there is no memory for it.
Record* this_record();

}  // namespace offblas
