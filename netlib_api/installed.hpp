// The CPU BLAS libraries that may be installed, best first.
#pragma once

#include <array>

namespace offblas {

// The last few go by path, since asking for libblas.so.3 would get our own.
inline constexpr std::array installed_blas_names{
    "libopenblas.so.0",
    "libmkl_rt.so.3",
    "libmkl_rt.so.2",
    "libmkl_rt.so",
    "libblis.so.4",
    "libflexiblas.so.3",
    "/usr/lib/" OFFBLAS_MULTIARCH "/atlas/libblas.so.3",  // NOLINT(bugprone-suspicious-missing-comma)
    "/usr/lib/" OFFBLAS_MULTIARCH "/blas/libblas.so.3",
    "/usr/lib64/libblas.so.3",
    "/usr/lib/libblas.so.3"};

}  // namespace offblas
