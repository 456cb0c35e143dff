// A Schur form on the device, and where it may be cut: a real one has blocks of two rows on its diagonal.
#pragma once

#include "core/lapack/host_matrix.hpp"

namespace offblas {

class QuasiTriangle {
 public:
  // `list` has an element for each row.
  QuasiTriangle(Queue& queue, Host& host, const View& t, const View& list)
      : t_(with_subdiagonals(t, is_complex(t.element()) ? 0 : 1)), subdiagonal_(t.rows() - 1) {
    if (is_complex(t.element()) || t.rows() == 1) return;
    subdiagonal_ = fetch_list(queue, host, diagonal_of(block(t, {1, t.rows()}, {0, t.cols()})), list);
  }

  // What lies below its blocks is not read through this.
  const View& matrix() const { return t_; }

  std::array<Range, 2> halves(Range rows) const {
    Index cut = rows.begin + rows.size() / 2;
    if (subdiagonal_[cut - 1] != 0.0) ++cut;
    return {{{rows.begin, cut}, {cut, rows.end}}};
  }

 private:
  View t_;
  std::vector<Complex64> subdiagonal_;
};

}  // namespace offblas
