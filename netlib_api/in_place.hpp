// Rearranging a matrix where it lies, with no memory besides.
#pragma once

#include "core/view.hpp"

namespace offblas {

// Moves each element of `from` to its place in `to`, as it is. The two are dense, and begin at one address.
void move_in_place(const View& from, const View& to);

}  // namespace offblas
