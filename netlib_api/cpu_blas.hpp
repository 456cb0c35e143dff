// Running an operation on the CPU when there is no call to forward: for a routine that the CPU BLAS lacks,
// and for what a failed device leaves undone.
#pragma once

#include "netlib_api/binding.hpp"

namespace offblas {

void run_on_cpu(const Binding& binding, const Operation& op);

}  // namespace offblas
