// The OpenCL C of this folder, embedded by the build.
#pragma once

#include "database/embedded.hpp"

namespace offblas {

const EmbeddedFiles& kernel_sources();

}  // namespace offblas
