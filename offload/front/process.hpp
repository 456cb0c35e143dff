// The fronts' process-wide state. Part of the front, so libc is all that it may use.
#pragma once

#include <pthread.h>

#include "offload/front/engine.hpp"

namespace offblas {

struct RoutineCounts {
  std::array<char, 32> name{};
  std::array<std::atomic<Index>, route_names.size()> calls{};
  std::atomic<Index> nanoseconds = 0;
  std::atomic<Index> bytes_moved = 0;
  RoutineCounts* next = nullptr;
};

struct Process {
  pthread_once_t settings_once = PTHREAD_ONCE_INIT;
  Settings settings;

  pthread_once_t engine_once = PTHREAD_ONCE_INIT;
  const Engine* engine = nullptr;
  Route without_engine = Route::no_engine;  // Why it is null.
  DeviceUse device_use;

  std::atomic<RoutineCounts*> counts = nullptr;
  std::atomic<bool> made_a_call = false;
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

// Where a routine's calls are counted. Null if no report is wanted.
RoutineCounts* counts_for(const char* routine);

}  // namespace offblas
