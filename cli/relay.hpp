// Standing between a program and whoever started us, so that neither can tell.
#pragma once

#include <functional>

namespace offblas {

// Runs `program` in a child, and passes on each signal that has not reached it by itself. Calls `chore` now
// and then meanwhile. Returns the status from waitpid.
int run_as_child(const std::function<int()>& program, const std::function<void()>& chore);

// Dies of the same signal, or returns the same code.
int end_alike(int status);

}  // namespace offblas
