// The windows through which kernels/bulges.cl moves its chains.
#pragma once

#include "core/element.hpp"

namespace offblas {

struct SweepGeometry {
  Index span = 60;  // A step of the largest has a block for each work-item of a group.

  constexpr Index chain() const { return span / 6; }
  constexpr Index steps() const { return span - 3 * chain() - 1; }

  // The largest whose tile and reflectors fit.
  static constexpr SweepGeometry within(Index local_bytes, Element element) {
    SweepGeometry fit;
    while (fit.chain() > 1 &&
           (fit.span * (fit.span + 1) + 3 * fit.chain() * fit.steps()) * size_of(element) > local_bytes)
      fit.span -= 6;
    return fit;
  }
};

}  // namespace offblas
