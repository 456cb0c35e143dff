// The rest of a call's way, once it is checked and described: to the engine, or to the CPU.
#pragma once

#include "netlib_api/arguments.hpp"
#include "netlib_api/binding.hpp"

namespace offblas {

// Reference CBLAS comes back in through the Fortran names, and LAPACK through the BLAS.
// While one of these exists, such calls are left alone.
class InsideCpuBlas {
 public:
  [[gnu::always_inline]] InsideCpuBlas() : is_outermost_(!now()) {
    if (is_outermost_) outermost_frame = frame();
  }

  ~InsideCpuBlas() {
    if (is_outermost_) outermost_frame = 0;
  }

  InsideCpuBlas(const InsideCpuBlas&) = delete;
  InsideCpuBlas& operator=(const InsideCpuBlas&) = delete;

  // A caller that is higher in the stack than the outermost shows that the thread has left that by longjmp.
  [[gnu::always_inline]] static bool now() {
    if (frame() > outermost_frame) outermost_frame = 0;
    return outermost_frame != 0;
  }

 private:
  [[gnu::always_inline]] static std::uintptr_t frame() {
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local std::uintptr_t outermost_frame = 0;
  bool is_outermost_;
};

// Makes the call again, as it came, to Binding::next.
struct Forward {
  template <class Call>
  explicit Forward(Call& call)
      : function([](void* state) { (*static_cast<Call*>(state))(); }), state(&call) {}

  void (*function)(void*);
  void* state;
};

// Even the reference BLAS does less than this within a few round trips to a device.
inline constexpr double least_flops_in_auto = 1e6;

// Calls with fewer flops stay on the CPU.
double least_offered_flops();

// These return whether they forwarded the call. If not, they have done its work.
bool dispatch(const Binding& binding, const Operation& op, Forward forward);
bool dispatch(const Binding& binding, const Triangular& op, Forward forward);
bool dispatch(const Binding& binding, const Rearrangement& op, Forward forward);

// If the device did not complete the task, `progress` says what is left.
bool dispatch(const Binding& binding, const Task& task, Forward forward, const void* info,
              Progress& progress);

// For a call made of several operations. `describe(state, i)` gives each, and is asked in order from 0.
void dispatch_all(const Binding& binding, Index count, Operation (*describe)(const void*, Index),
                  const void* state, Forward forward);

}  // namespace offblas
