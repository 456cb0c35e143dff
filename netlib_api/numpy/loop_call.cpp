// Steps may be zero or negative, and mean nothing along a dimension of one element.
#include "netlib_api/numpy/loop_call.hpp"

#include <cstdlib>
#include <utility>

namespace offblas::numpy {
namespace {

struct Axis {
  Index size = 1;
  Index step = 0;
};

// Its rows, its columns and its members.
std::array<Axis, 3> axes_of(const LoopCall& call, int number) {
  const Signature::Operand& operand = call.signature.operands[number];
  std::array<Axis, 3> axes{{{}, {}, {call.members(), call.steps[number]}}};
  for (int axis = 0; axis < operand.rank; ++axis)
    axes[axis] = {call.sizes[operand.dimensions[axis]], call.steps[operand.first_step + axis]};
  for (Axis& axis : axes) axis.step = axis.size > 1 ? axis.step : 0;
  return axes;
}

}  // namespace

// It is enough that each step clears all that the smaller ones reach.
bool LoopCall::is_spread_out(int operand) const {
  auto axes = axes_of(*this, operand);
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.step); });
  Index reach = size_of(signature.operands[operand].element);
  for (const Axis& axis : axes) {
    if (axis.size > 1 && std::abs(axis.step) < reach) return false;
    reach += (axis.size - 1) * std::abs(axis.step);
  }
  return true;
}

bool LoopCall::has_views() const {
  if (std::count(sizes, sizes + 1 + signature.dimension_count, 0) > 0) return false;
  for (int operand = 0; operand < signature.operand_count; ++operand) {
    const Index size = size_of(signature.operands[operand].element);
    const auto axes = axes_of(*this, operand);
    const bool repeats_one_element =
        axes[0].size * axes[1].size > 1 && axes[0].step == 0 && axes[1].step == 0;
    if (repeats_one_element || ((axes[0].step | axes[1].step | axes[2].step) & (size - 1)) != 0 ||
        (operand >= signature.inputs && !is_spread_out(operand)))
      return false;
  }
  return true;
}

View LoopCall::member(int operand, Index number) const {
  auto [rows, cols, stacked] = axes_of(*this, operand);
  const bool is_transposed = cols.step != 0 && (rows.step == 0 || std::abs(cols.step) < std::abs(rows.step));
  if (is_transposed) std::swap(rows, cols);
  const Element element = signature.operands[operand].element;
  const Index size = size_of(element);
  View view = column_major(operands[operand] + number * stacked.step, element, rows.size, cols.size,
                           cols.size > 1 ? cols.step / size : rows.size);
  Storage& storage = view.storage;
  if (rows.size > 1) storage.row_stride = rows.step / size;
  storage.is_irregular =
      cols.size > 1 ? storage.row_stride != 1 || storage.col_stride < rows.size : storage.row_stride < 0;
  return is_transposed ? transposed(view) : view;
}

View LoopCall::stack(int operand) const {
  View view = member(operand);
  if (steps[operand] == 0) return view;
  Storage& storage = view.storage;
  storage.member_cols = std::exchange(view.window.cols.end, view.window.cols.end * members());
  storage.member_stride = steps[operand] / size_of(storage.element);
  storage.is_irregular |=
      storage.row_stride != 1 ||
      storage.member_stride < (storage.member_cols - 1) * storage.col_stride + view.window.rows.size();
  return view;
}

void LoopCall::pass_on(Loop* loop, Range some) const {
  std::array<char*, most_operands> firsts{};
  for (int operand = 0; operand < signature.operand_count; ++operand)
    firsts[operand] = operands[operand] + some.begin * steps[operand];
  std::array<Index, most_operands> fewer{some.size()};
  std::copy_n(sizes + 1, signature.dimension_count, fewer.begin() + 1);
  loop(firsts.data(), fewer.data(), steps, data);
}

}  // namespace offblas::numpy
