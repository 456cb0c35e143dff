// The exported BLAS routines: the table, once for each naming flavour.
#include "netlib_api/export.hpp"
#include "netlib_api/grouped_batch.hpp"
#include "netlib_api/level1.hpp"
#include "netlib_api/level3.hpp"

#define C_ROUTINE(routine, ...) EXPORT(cblas_##routine, routine, cblas, __VA_ARGS__)
#define ROUTINE(routine, ...)                                   \
  IF_FORTRAN(EXPORT(routine##_, routine, fortran, __VA_ARGS__)) \
  C_ROUTINE(routine, __VA_ARGS__)
#define FUNCTION(routine, ...)  \
  ROUTINE(routine, __VA_ARGS__) \
  IF_PLAIN(EXPORT(routine##sub_, routine, fortran_sub, __VA_ARGS__))
#define COMPLEX_FUNCTION(routine, ...)                           \
  IF_FORTRAN(EXPORT(routine##_, routine, fortran, __VA_ARGS__))  \
  EXPORT(cblas_##routine##_sub, routine, cblas_sub, __VA_ARGS__) \
  IF_PLAIN(EXPORT(routine##sub_, routine, fortran_sub, __VA_ARGS__))
#define GROUPED_BATCH(routine, T) \
  EXPORT_EXPANDED(STANDING, SPELT(cblas_##routine), routine, cblas, GroupedBatch<T>)

#define TABLE "netlib_api/routines.def"
#include "netlib_api/each_flavour.def"
