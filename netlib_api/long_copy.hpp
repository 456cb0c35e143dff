// The copies by which NumPy turns a matrix into Fortran order and back. Each element is a cache miss, and the
// CPU BLAS takes them on one thread.
#pragma once

#include "netlib_api/dispatch.hpp"

namespace offblas {

constexpr bool is_long_copy(const auto& /*description*/) { return false; }

constexpr bool is_long_copy(const Map& op) {
  constexpr Index least_rows = 1500;
  constexpr Index least_step_bytes = 512;
  constexpr Index least_span_bytes = 16 << 20;
  if (op.y.rows() < least_rows || op.y.cols() != 1 || !op.yx.is_one() || op.yy.present() || op.writes_x() ||
      op.x.transposed || op.x.conjugated || op.is_recurrence())
    return false;
  const Index step = std::max(std::abs(op.x.storage.row_stride), std::abs(op.y.storage.row_stride)) *
                     size_of(op.y.element());
  return step >= least_step_bytes && step >= least_span_bytes / op.y.rows();
}

// Has the engine's threads do it, for as long as that is faster than `serially`. Returns whether they did.
bool copy_long(const Binding& binding, const Map& op, Forward serially);

}  // namespace offblas
