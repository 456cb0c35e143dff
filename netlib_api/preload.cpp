// What sets liboffblas.so apart from libblas.so.3.
#include "netlib_api/libraries.hpp"

const bool offblas::replaces_libblas = false;
