// Bringing a matrix to the middle of the range, by a power of two.
#pragma once

#include "core/lapack/host_matrix.hpp"

namespace offblas {

class Scaling {
 public:
  explicit Scaling(Workspace& workspace) : list_(workspace.take_real(most_groups, 1)) {}

  // That of the largest element. Throws Declined if one is not finite.
  int exponent_of(Queue& queue, Host& host, const View& a) const {
    Kernel& kernel = queue.kernels(Program::assign, {a.element(), a.element()})["measure"];
    const View list =
        rows_of(list_, {0, std::min(most_groups, divide_up(a.window.area(), kernel.group_size))});
    queue.launch(kernel, list.rows(), a.transposed ? transposed(a) : a, list);
    return static_cast<int>(std::ranges::max(HostMatrix(list).download(host).column(0, list.rows())));
  }

  // Makes `to` a copy whose largest element is near one. Returns the exponent that undoes that.
  int copy(Queue& queue, Host& host, const View& to, const View& from) const {
    const int exponent = exponent_of(queue, host, from);
    assign(queue, to, from, {}, -exponent);
    return exponent;
  }

 private:
  static constexpr Index most_groups = 2048;
  View list_;
};

}  // namespace offblas
