// What a spare worker does while it waits for its program's first large call.
#pragma once

#include "driver/remote/server.hpp"

namespace offblas {

// Pins the rings, and starts a thread that loads from the cache the kernels of real numbers.
void warm_up(OpenclDriver& driver, Server& server, const Board& board, int ranks);

bool is_warming_up();

}  // namespace offblas
