// What a spare worker does while it waits for its program's first large call.
#pragma once

#include "driver/remote/server.hpp"

namespace offblas {

// Pins the rings, and starts threads that load or compile the kernels which NumPy's and R's calls are likely
// to need. Those run only on cores that have nothing else to do.
void warm_up(OpenclDriver& driver, Server& server, const Board& board, const Greeting& greeting, int ranks);

bool is_warming_up();

}  // namespace offblas
