// Each operation by its definition, on the host. For what no CPU BLAS offers, and the tuner's checks.
#pragma once

#include "core/operation.hpp"

namespace offblas {

void run_plain_loops(const Operation& op);

}  // namespace offblas
