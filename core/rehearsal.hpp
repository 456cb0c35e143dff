// Finding the programs that a call needs by running its algorithm with no device, so that they can be
// compiled side by side before one is open. A device's own parameters, or the data, may now and then call for
// another.
#pragma once

#include <optional>

#include "core/lapack/task.hpp"
#include "core/program.hpp"

namespace offblas {

Programs programs_for(const Operation& op);
Programs programs_for(const Task& task, std::optional<Program> on_trial = {});

}  // namespace offblas
