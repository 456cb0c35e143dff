// The small steps that the families share.
#include "core/lapack/algorithm.hpp"

namespace offblas {

Index workspace_bytes_of(const Task& any) {
  return std::visit([](const auto& task) { return task.workspace_bytes(); }, any);
}

void finish_strands(Context& context, const Strands& strands,
                    const std::function<void(const View&)>& transform) {
  Feed& feed = context.feed;
  feed.deliver(strands.of_a());
  for (Index first = 0; first < strands.b.cols() && !feed.has_stopped(); first += right_side_cols) {
    const Range cols{first, std::min(first + right_side_cols, strands.b.cols())};
    feed.need_b(cols.end);
    transform(cols_of(strands.b, cols));
    feed.deliver(strands.of_a() + cols.end);
  }
}

void assign(Queue& queue, const View& to, const View& from, const std::optional<View>& weights,
            int exponent) {
  // Work-items run down the columns of the view.
  if (to.transposed && !weights) return assign(queue, transposed(to), transposed(from), {}, exponent);
  queue.launch_items(assign_kernel(queue, to, "assign"), to.window.area(), to, from, weights.value_or(from),
                     static_cast<std::int32_t>(weights.has_value()), exponent);
}

void gather(Queue& queue, const View& to, const View& from, const View& order) {
  queue.launch_items(assign_kernel(queue, to, "gather"), to.window.area(), to, from, order);
}

void pick_rows(Queue& queue, const View& to, const View& from, const View& order) {
  queue.launch_items(assign_kernel(queue, to, "pick_rows"), to.window.area(), to, from, order);
}

void reverse_rows(Queue& queue, const View& a) {
  queue.launch_items(assign_kernel(queue, a, "reverse_rows"), divide_up(a.rows(), 2) * a.cols(), a);
}

}  // namespace offblas
