// How many rows of a column a work-group keeps in its registers, whatever its size. The fronts read this.
#pragma once

#include "core/element.hpp"

namespace offblas {

// A tall panel's groups hold half as many columns.
constexpr Index held_rows(Element element, bool is_tall) {
  return (is_tall ? 4096 : 2048) / (element == Element::c64 ? 2 : 1);
}

}  // namespace offblas
