// Maps and reductions.
#include "core/blas/routines.hpp"

namespace offblas {

Program main_program(const Map& op) {
  if (op.y.cols() == 1) return Program::axpy;
  return op.x.transposed && op.reads_x() ? Program::transpose : Program::copy;
}

void run(Queue& queue, const Map& op) {
  const View& x = op.reads_x() || op.writes_x() ? op.x : op.y;
  const Program program = main_program(op);
  Kernels& kernels = queue.kernels(program, types_of(op));
  if (program == Program::transpose) {
    const Index tile = kernels.tuning()["tile_size"];
    const Index groups = divide_up(op.y.rows(), tile) * divide_up(op.y.cols(), tile);
    return queue.launch(kernels["transpose"], groups, x, op.y, op.yx, op.yy);
  }
  const Index runs = divide_up(op.y.rows(), kernels.tuning()["vector_width"]);
  if (program == Program::copy) {
    queue.launch_items(kernels["copy"], runs * op.y.cols(), x, op.y, op.yx, op.yy);
  } else if (op.is_recurrence()) {
    for (Index first = 0; first < op.y.rows(); first += most_steps_of_an_item) {
      const Range rows{first, std::min(first + most_steps_of_an_item, op.y.rows())};
      queue.launch(kernels["axpy_in_order"], 1, rows_of(x, rows), rows_of(op.y, rows), op.xx, op.xy, op.yx,
                   op.yy);
    }
  } else {
    queue.launch_items(kernels["axpy"], runs, x, op.y, op.xx, op.xy, op.yx, op.yy);
  }
}

void unpack(Queue& queue, const Storage& packed, View full) {
  full.transposed = false;
  queue.launch_items(queue.kernels(Program::unpack, {packed.element, packed.element})["unpack"],
                     full.window.area(), packed.buffer, packed.offset, packed.col_stride, packed.growth,
                     full);
}

void run(Queue& queue, const Reduction& op) {
  Kernels& kernels = queue.kernels(Program::dot, types_of(op));
  constexpr Index tally_bytes = sizeof(Tally<double>);
  const Index runs = runs_of_a_sum(op.x.rows(), kernels["reduce"].group_size);
  const Index wanted =
      std::clamp(queue.scratch_limit() / tally_bytes, Index{1}, std::max(queue.full_load(kernels), runs));
  const Index run_of_group = kernels["reduce"].group_size * kernels.tuning()["vector_width"];
  const Index share = round_up(divide_up(op.x.rows(), wanted), run_of_group);
  const Index groups = divide_up(op.x.rows(), share);
  BufferId partials = queue.scratch(Scratch::partials, groups * tally_bytes);
  const auto kind = static_cast<std::int32_t>(op.kind);
  queue.launch(kernels["reduce"], groups, kind, op.x, op.kind == Reduction::Kind::dot ? op.y : op.x, share,
               partials);
  queue.launch(kernels["reduce_partials"], 1, kind, partials, static_cast<std::int32_t>(groups), op.tally);
}

}  // namespace offblas
