// Launching the kernels that factor a panel column by column.
#include "core/lapack/algorithm.hpp"

namespace offblas {

Index panel_cols(const Queue& queue, Program program, Element element) {
  return queue.kernels(program, {element, element}).tuning()["panel_cols"];
}

void factor_panel(Context& context, Program program, const View& panel, const View& list, Index first) {
  Queue& queue = context.queue;
  Kernels& kernels = queue.kernels(program, {panel.element(), panel.element()});
  const Tuning& shape = kernels.tuning();
  const bool cooperates = queue.device().groups_cooperate();
  const Index most_groups =
      std::min<Index>(shape["most_groups"], cooperates ? queue.device().info().compute_units : INT32_MAX);
  const Index group_rows = round_up(
      std::max<Index>(divide_up(panel.rows(), most_groups), shape["least_group_rows"]), shape["row_lanes"]);
  const Index groups = divide_up(panel.rows(), group_rows);
  const Index offer_bytes = (shape["panel_cols"] + 2) * size_of(panel.element());
  BufferId offers = queue.scratch(Scratch::partials, 2 * (groups + 1) * offer_bytes);

  queue.launch(kernels["begin"], groups, panel, narrowed(group_rows), offers);
  const Index steps = cooperates || groups == 1 ? panel.cols() : 1;
  for (Index step = 0; step < panel.cols(); step += steps) {
    queue.launch(kernels["advance"], groups, panel, narrowed(group_rows), offers, narrowed(step),
                 narrowed(step + steps), list, narrowed(size_of(list.element()) / 4), narrowed(first),
                 context.status, narrowed(context.arrivals));
    context.arrivals += static_cast<std::uint32_t>((steps - 1) * groups);
  }
}

}  // namespace offblas
