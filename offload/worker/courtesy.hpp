// Keeping a spare's compilers off the cores while a program is using them. A low priority is not enough: the
// threads of a CPU BLAS yield as they wait for each other, and each yield gives a compiler a whole time
// slice.
#pragma once

#include <functional>

namespace offblas {

// The calling thread may be halted from now on, wherever it is.
void volunteer_to_halt();

// Halts those threads whenever other processes keep the cores busy, until `is_needed` gives false. A halted
// thread may hold any lock, so that must take none.
void halt_while_cores_are_busy(const std::function<bool()>& is_needed);

}  // namespace offblas
