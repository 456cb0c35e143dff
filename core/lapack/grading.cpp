// A row's size is the exponent of its largest element.
#include "core/lapack/grading.hpp"

#include "core/lapack/host_matrix.hpp"

namespace offblas {
namespace {

constexpr int exponent_of_zero = -4000;  // As in kernels/element.cl.

constexpr Index least_elements_of_an_item = 128;
constexpr Index enough_items = 1 << 16;

// Of the list that kernels/assign.cl fills. The rows of a tall matrix share its rows.
Box list_for(Index rows, Index cols) {
  const Index items = std::min(rows * cols / least_elements_of_an_item, enough_items);
  const Index lines = std::min(rows, 2 * cols + items / cols);
  return {{0, lines}, {0, std::clamp(items / lines, Index{1}, cols)}};
}

}  // namespace

Grading::Grading(Workspace& workspace, Index rows, Index cols, int widest_spread)
    : widest_spread_(widest_spread),
      list_(workspace.take_real(std::max(list_for(rows, cols).area(), list_for(cols, rows).area()), 1)) {}

// Zero rows have no digits to lose. Nor do the small rows of a tall matrix matter, if it has a large one for
// each column.
int Grading::exponent_if_rows_are_even(Queue& queue, Host& host, const View& a) const {
  View list = list_;
  list.window = list_for(a.rows(), a.cols());
  list.storage.col_stride = list.rows();
  queue.launch_items(assign_kernel(queue, a, "measure_rows"), list.window.area(), a, list);
  HostMatrix found(list);
  found.download(host);
  std::vector<int> sizes(list.rows(), exponent_of_zero);
  for (Index col = 0; col < list.cols(); ++col) {
    for (Index row = 0; row < list.rows(); ++row)
      sizes[row] = std::max(sizes[row], static_cast<int>(found.get(row, col)));
  }
  std::erase(sizes, exponent_of_zero);
  if (sizes.empty()) return 0;
  const int largest = std::ranges::max(sizes);
  const auto is_large = [&](int size) { return largest - size <= widest_spread_; };
  if (std::ranges::count_if(sizes, is_large) < std::min(std::ssize(sizes), a.cols())) throw Declined();
  return largest;
}

int Grading::exponent_if_even(Queue& queue, Host& host, const View& a) const {
  if (a.structure.mirror == Mirror::none) exponent_if_rows_are_even(queue, host, transposed(a));
  return exponent_if_rows_are_even(queue, host, a);
}

int Grading::copy_if_even(Queue& queue, Host& host, const View& to, const View& from) const {
  const int exponent = exponent_if_even(queue, host, from);
  assign(queue, to, from, {}, -exponent);
  return exponent;
}

}  // namespace offblas
