// The size of a matrix, and of its columns.
#pragma once

#include "core/lapack/host_matrix.hpp"

namespace offblas {

// Numbers with exponents up to this, of either sign, are far from the ends of the range.
constexpr int roomy_exponent(Element element) { return is_double(element) ? 960 : 96; }

class Scaling {
 public:
  explicit Scaling(Workspace& workspace) : list_(workspace.take_real(most_groups, 1)) {}

  // That of the largest element. Throws Declined if one is not finite.
  int exponent_of(Queue& queue, Host& host, const View& a) const {
    Kernel& kernel = assign_kernel(queue, a, "measure");
    const View list =
        rows_of(list_, {0, std::min(most_groups, divide_up(a.window.area(), kernel.group_size))});
    queue.launch(kernel, list.rows(), a.transposed ? transposed(a) : a, list);
    return static_cast<int>(std::ranges::max(HostMatrix(list).download(host).column(0, list.rows())));
  }

  void require_finite(Queue& queue, Host& host, const View& a) const { exponent_of(queue, host, a); }

  void keep_if_finite(Queue& queue, Host& host, const View& result) const {
    require_finite(queue, host, result);
    host.keep(result);
  }

 private:
  static constexpr Index most_groups = 2048;
  View list_;
};

enum class NormKind : std::uint8_t { sum, euclidean };

// Of each column, from its first row on if those are given. `list` has a real element for each. In a
// rehearsal they are ones.
inline std::vector<double> column_norms(Queue& queue, Host& host, const View& a, NormKind kind,
                                        const View& list, const std::vector<Index>& first_rows = {}) {
  HostMatrix norms(list);
  norms.set_column(0, first_rows).upload(host);
  queue.launch(assign_kernel(queue, a, "column_norms"), a.cols(), a, list, static_cast<std::int32_t>(kind));
  return norms.set_column(0, std::vector(a.cols(), 1.0)).download(host).column(0, a.cols());
}

}  // namespace offblas
