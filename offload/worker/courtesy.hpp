// Keeping a spare off the cores while a program is using them. A low priority is not enough: the threads of a
// CPU BLAS yield as they wait for each other, and each yield gives another thread a whole time slice.
#pragma once

#include <cstdint>
#include <functional>

#include "driver/remote/protocol.hpp"

namespace offblas {

enum class Crowding : std::uint8_t { none, busy_cores, large_call, never_enough };

// From now on the calling thread may be halted wherever it is, for as long as there is this much crowding.
void halt_this_thread_at(Crowding least);

// That the calling thread has spent halted.
double seconds_halted();

// Halts and releases those threads until `is_needed` gives false. A halted thread may hold any lock, so that
// must take none.
void watch_crowding(const Board& board, const std::function<bool()>& is_needed);

}  // namespace offblas
