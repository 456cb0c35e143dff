// Giving the program back the signal handlers that a driver takes.
#pragma once

#include <functional>

namespace offblas {

// Runs `start`, then puts back the signal handlers that libraries loaded by it have replaced.
void keeping_signal_handlers(const std::function<void()>& start);

}  // namespace offblas
