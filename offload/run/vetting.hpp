// Trying a kernel on a small call whose result is known. Drivers miscompile, and say nothing.
#pragma once

#include "core/blas/routines.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

// The other programs only ever run as part of these, or of a call with special values or layouts.
bool can_be_vetted(Program program);

// With less room than this, the call may not fit.
constexpr Index least_room_for_vetting(Program program) {
  return program == Program::emulated_gemm ? 64 << 20 : 2 << 20;
}

// All that vet() runs.
Programs programs_for_vetting(Program program, Types types);

// A wrong result is a failure too.
std::optional<Failure> vet(Pipeline& pipeline, Program program, Types types);

}  // namespace offblas
