// What passes between a front and the engine. They are built and installed together.
#pragma once

#include "core/lapack/own_lapack.hpp"
#include "core/lapack/task.hpp"
#include "offload/front/record.hpp"
#include "offload/front/settings.hpp"

namespace offblas {

struct Ticket;

// What a BLAS or a LAPACK routine asks for.
using Work = std::variant<const Operation*, const Task*>;

inline auto with_work(Work work, auto&& visit) {
  return std::visit([&](const auto* each) { return visit(*each); }, work);
}

// No device beats a call this short, and routing it costs several percent, so its size is not offered again
// until a spell begins. The limit guards against a library's short cuts for zeros.
inline constexpr double least_routed_seconds = 60e-6;
inline constexpr double most_flops_unrouted = 3e7;
inline constexpr double slack_of_bounds = 1.1;

// The CPU's side of one call.
struct Cpu {
  const char* routine;
  const char* file;       // That of the routine's library, or null,
  const char* blas_file;  // and that of the BLAS beneath it. They last as long as the process.
  int threads;            // Zero if the library does not say.
  int team;               // The threads of the OpenMP region that the caller is in.
  void (*run)(const Cpu&, const Operation&);

  // Does what a task with strands has left, and gives `info`.
  Index (*finish)(const Cpu&, const Task&, const Progress&);

  const void* context;
  OwnLapack lapack;
  Gains* gains;               // Null if there is no memory for counts.
  bool wants_saving = false;  // It is worth timing the CPU to learn what the device has saved.
};

struct Engine {
  // Unless this gives Route::device, host memory is untouched. What a failed device leaves of a task is the
  // caller's to finish.
  Route (*offer)(Work, const Cpu&, Ticket&, Progress&) noexcept;

  // How long a call took that offer() left to the CPU, or zero if that says nothing of other calls. Each of
  // those must be followed by this.
  void (*learn)(Work, const Cpu&, const Ticket&, double seconds) noexcept;

  // Closes the device, since the settings have changed.
  void (*reconsider)() noexcept;

  // Waits for the device. Gives Route::device, or why there is none.
  Route (*start)() noexcept;

  // Whether calls could go to one, as far as is known without starting it.
  bool (*expects_a_device)() noexcept;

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
#define OFFBLAS_OPEN_ENGINE "offblas_open_engine_12_" OFFBLAS_VERSION_TAG

}  // namespace offblas
