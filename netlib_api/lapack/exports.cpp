// The exported LAPACK routines, which only the preload has.
#include "netlib_api/export.hpp"
#include "netlib_api/lapack/eigen.hpp"
#include "netlib_api/lapack/indefinite.hpp"
#include "netlib_api/lapack/linear.hpp"
#include "netlib_api/lapack/orthogonal.hpp"
#include "netlib_api/lapack/pencil.hpp"
#include "netlib_api/lapack/pivoted.hpp"
#include "netlib_api/lapack/schur.hpp"
#include "netlib_api/lapack/svd.hpp"

#define LAPACK(routine, ...) IF_FORTRAN(EXPORT(routine##_, routine, lapack, __VA_ARGS__))

#define STANDING standard
#define TABLE "netlib_api/lapack/routines.def"
#include "netlib_api/each_flavour.def"
