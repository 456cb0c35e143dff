// The way into the exit gate, a library of its own beside the engine.
#pragma once

#define OFFBLAS_GATE_DESTRUCTORS "offblas_gate_destructors_" OFFBLAS_VERSION_TAG

namespace offblas {

// From now on, exit() calls `handler` before each static destructor of a library that this thread loads, and
// such a library is never unloaded. One that was linked with `-z now` is left as it is. For one thread only.
using GateDestructors = void(void (*handler)());

}  // namespace offblas
