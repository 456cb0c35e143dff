// How a program learns of the worker that `offblas run` has started for it.
#pragma once

namespace offblas {

// Its value is the descriptor of the spare's file, and that file's inode.
inline constexpr const char* spare_variable = "OFFBLAS_SPARE";

}  // namespace offblas
