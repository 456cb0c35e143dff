// Blue's way to a 2-norm: squares are summed in three ranges, so that none overflows or underflows.
#pragma once

#include "core/operation.hpp"

namespace offblas {

// Each range has room for 2^48 squares, and the square of the least subnormal keeps all of its digits.
// kernels/reduce.cl has the same constants.
template <class Real>
struct Blue {
  static constexpr bool single = std::is_same_v<Real, float>;
  static constexpr Real small = single ? 0x1p-63 : 0x1p-511;
  static constexpr Real large = single ? 0x1p40 : 0x1p486;
  static constexpr Real scale_up = single ? 0x1p86 : 0x1p563;
  static constexpr Real scale_down = single ? 0x1p-76 : 0x1p-538;

  static void add_square(Tally<Real>& tally, Real value) {
    const Real size = std::fabs(value);
    const int range = size > large ? 2 : size < small ? 0 : 1;
    const Real scaled = size * (range == 2 ? scale_down : range == 0 ? scale_up : 1);
    tally.parts[range] += scaled * scaled;
  }

  static Real norm(const Tally<Real>& tally) {
    const auto [of_small, of_medium, of_large] = tally.parts;
    if (std::isnan(of_medium)) return of_medium;
    if (of_large > 0) return std::sqrt(of_large + of_medium * scale_down * scale_down) / scale_down;
    return of_small > 0 ? std::hypot(std::sqrt(of_small) / scale_up, std::sqrt(of_medium))
                        : std::sqrt(of_medium);
  }
};

}  // namespace offblas
