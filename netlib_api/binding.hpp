// What each exported symbol knows about the CPU BLAS behind it.
#pragma once

#include "netlib_api/libraries.hpp"
#include "offload/front/process.hpp"

namespace offblas {

// A flag that may change while other threads read it. A stale value only sends a call the other way round.
class Hint {
 public:
  Hint() = default;
  Hint(const Hint& other) : value_(other) {}
  void set(bool value) { value_.store(value, std::memory_order_relaxed); }
  operator bool() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<bool> value_ = false;
};

// Constant once it is published, except for the hints, which follow the settings.
struct Binding {
  Callers callers;
  // Calls with some work, but fewer flops than this, stay on the CPU. It is the symbol's.
  std::atomic<double>* least_flops = nullptr;
  bool forwards_at_once = false;  // Those need no further thought,
  Hint forwards_tiny_calls{};     // and tiny ones not even a check,
  Hint checks_tiny_calls{};       // or else only that of their 32-bit arguments.
  void* next = nullptr;           // The CPU BLAS's own function, if it has one with our signature.
  Flavour flavour{};
  bool wide = false;  // The caller's integers have 64 bits, unless this converts them:
  bool converts =
      false;  // then `flavour` and `wide` are those of `next`, and the caller has the other width.

  bool passes_through = false;  // Every call goes to `next` as it came.
  bool next_checks = false;     // So does every call with a bad argument.

  // These are only in the copy that one call has. The second does the members that are still open, and the
  // third what is left of a part of a task.
  bool has_a_small_call = false;
  struct {
    void (*function)(void*, const Stack&);
    void* state;
  } finish_stack{};
  struct {
    Index (*function)(const Binding&, const Task&, const Progress&);
    const void* state;
  } finish_task{};

  // The library's GEMM and GEMV for each of s, d, c and z, for what has no `next` or is left by a failed
  // device.
  Library library;
  std::array<void*, 4> gemm{};
  std::array<void*, 4> gemv{};
  bool gemm_is_wide = false;
  int (*thread_count)() = nullptr;  // If the library has one.
  int (*team_size)() = nullptr;     // OpenMP's, if the library uses that.

  Library lapack;  // For a task's steps on the host.

  const char* routine = nullptr;
  const char* file = nullptr;       // Of `next`,
  const char* blas_file = nullptr;  // and of `gemm`.
  std::uint64_t report_key = 0;
  const Binding* older = nullptr;   // Of its symbol,
  Binding* older_of_all = nullptr;  // and of any.
};

// After a change of settings.
void refresh_bindings();

// No standard has the name of an extension, so a library may give it other arguments.
enum class Standing : std::uint8_t { standard, extension };

// It holds no pointer, so that loading the library has nothing to relocate.
struct Symbol {
  std::atomic<const Binding*> bindings;
  std::atomic<double> least_flops;
  std::array<char, 21> routine;
  Interface interface;
  Flavour flavour;
  bool returns_complex;
  Standing standing;

  const Binding* find(const void* caller) const {
    const Binding* binding = bindings.load(std::memory_order_acquire);
    while (binding != nullptr && !binding->callers.include(caller)) binding = binding->older;
    return binding;
  }

  // Finds or makes the binding for this caller.
  Binding bind(const void* caller);
};

}  // namespace offblas
