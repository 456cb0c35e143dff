// What passes between a front and the engine. They are built and installed together.
#pragma once

#include "core/lapack/task.hpp"
#include "offload/front/record.hpp"
#include "offload/front/settings.hpp"

namespace offblas {

// The CPU's side of one call.
struct Cpu {
  const void* routine;  // Tells apart the code whose speed is learned,
  const void* library;  // and the libraries it is in.
  void (*run)(const Cpu&, const Operation&);
  const void* context;
  Gains* gains;               // Null if there is no memory for counts.
  bool wants_saving = false;  // It is worth timing the CPU to learn what the device has saved.
};

struct Engine {
  // Unless this gives Route::device, host memory is untouched.
  Route (*offer)(const Operation&, const Cpu&) noexcept;

  // How long a call took that offer() left to the CPU, or zero if that says nothing of other calls. Each of
  // those must be followed by this.
  void (*learn)(const Operation&, const Cpu&, double seconds) noexcept;

  // The same for a task. What a failed device leaves of it is the caller's to finish.
  Route (*offer_task)(const Task&, const Cpu&, Progress&) noexcept;
  void (*learn_task)(const Task&, const Cpu&, double seconds) noexcept;

  // Copies a vector on at most so many threads, unless this gives nothing. Its seconds leave out the page
  // faults of a fresh target, which the program would have had anyway, and the engine's own start.
  std::optional<double> (*copy)(const Map&, int threads) noexcept;

  // Closes the device, since the settings have changed.
  void (*reconsider)() noexcept;

  // Waits for the device. Gives Route::device, or why there is none.
  Route (*start)() noexcept;

  // As in <offblas/control.h>.
  bool (*keep)(Range bytes) noexcept;
  bool (*release)(Range bytes) noexcept;
};

struct Front {
  const Settings& (*settings)();
  Record* (*this_record)();
  const char* directory;  // The engine's, which has the worker too.
};

// The engine's one exported function. The argument must last as long as the process. A running
// program can outlive an upgrade, so the number in the name goes up with every change to this interface.
using OpenEngine = const Engine*(const Front&) noexcept;
#define OFFBLAS_OPEN_ENGINE "offblas_open_engine_7_" OFFBLAS_VERSION_TAG

}  // namespace offblas
