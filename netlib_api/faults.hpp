// What happens to a bad argument when there is no library to leave it to.
#pragma once

#include "netlib_api/arguments.hpp"
#include "netlib_api/binding.hpp"

namespace offblas {

// Reports the first bad argument to xerbla_, which may not return.
void report_faults(const Symbol& symbol, const Binding& binding, Faults faults, bool row_major);

// The position that an argument of a row-major call has in the column-major call that does the same. It is
// its own inverse.
int column_major_position(const char* routine, int position);

// What the default xerbla_ does.
void print_bad_argument(std::string_view routine, int position);

}  // namespace offblas
