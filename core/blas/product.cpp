// Choosing the kernels for a product by its shape, and the products that need no packing.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

// The rotated kernel spends a work-group on each few rows, which shorter rows do not repay.
constexpr Index least_rotated_cols = 128;
constexpr Index least_slice_cols = 32;
constexpr Index most_slices = 256;
constexpr Index least_halved_rows = 3000;

bool has_dense_factors(const Product& op) {
  return std::ranges::all_of(op.terms(),
                             [](const Term& term) { return is_dense(term.a) && is_dense(term.b); });
}

Program vector_program(const Product& op) {
  const Term& term = op.slots[0];
  if (!has_dense_factors(op) || term.a.skips_zeros || term.a.storage.row_stride != 1) return Program::gemv;
  if (!term.a.transposed) return Program::gemv_fast;
  return term.b.skips_zeros || term.a.cols() < least_rotated_cols ? Program::gemv
                                                                  : Program::gemv_fast_rotated;
}

void update_by_vectors(Queue& queue, const Product& op) {
  Kernels& kernels = queue.kernels(Program::ger, types_of(op));
  const Tuning& tuning = kernels.tuning();
  const Index items =
      divide_up(op.c.rows(), tuning["vector_width"]) * divide_up(op.c.cols(), tuning["item_cols"]);
  const Term& first = op.slots[0];
  const Term second = op.term_count == 2 ? op.slots[1] : Term{zero, first.a, first.b};
  queue.launch_items(kernels["ger"], items, first, second, op.c, op.beta);
}

View first_member(View view) {
  Storage& storage = view.storage;
  storage.offset += view.window.cols.begin / storage.member_cols * storage.member_stride;
  view.window.cols = {0, storage.member_cols};
  return view;
}

// Away from its diagonal, a symmetric matrix is dense blocks, which the fast kernels can read.
bool repays_halving(const Product& op) {
  const View& a = op.slots[0].a;
  const bool is_full = std::max(a.structure.below, a.structure.above) == Structure::unbounded;
  return a.structure.mirror != Mirror::none && is_full && !is_narrow(op.c.element()) &&
         a.rows() >= least_halved_rows && !is_dense(unmirrored(a));
}

void multiply_by_column(Queue& queue, Product op) {
  if (repays_halving(op)) {
    const auto both = halves(op.c.rows(), 64);
    for (const Range rows : both) {
      for (const Range depth : both) multiply_by_column(queue, depth_part(part(op, rows, {0, 1}), depth));
    }
    return;
  }
  op.slots[0].a = unmirrored(op.slots[0].a);
  multiply_vector(queue, op, vector_program(op));
}

}  // namespace

Program main_program(const Product& op) {
  if (op.term_count == 0) return Program::sum_slices;
  const Types types = types_of(op);
  if (op.depth() == 1 && types.input == types.output && has_dense_factors(op)) return Program::ger;
  if (op.term_count == 2 || std::min(op.c.rows(), op.c.cols()) > 1) return Program::gemm;
  return vector_program(op.c.cols() == 1 ? op : transposed(op));
}

void sum_slices(Queue& queue, BufferId partials, Index slices, Factor alpha, Factor beta, const View& c,
                Alarm alarm) {
  queue.launch_items(queue.kernels(Program::sum_slices, {c.element(), c.element()})["sum_slices"],
                     c.window.area(), partials, static_cast<std::int32_t>(slices), c, alpha, beta, alarm.flag,
                     alarm.ticket);
}

void multiply_vector(Queue& queue, const Product& op, Program program) {
  const Term& term = op.slots[0];
  const Index rows = op.c.rows();
  const Index column_bytes = rows * size_of(widened(op.c.element()));
  if (column_bytes > queue.scratch_limit() && rows > 1) {
    for (const Range half : halves(rows, 64))
      multiply_vector(queue,
                      {{Term{term.alpha, rows_of(term.a, half), term.b}}, 1, op.beta, rows_of(op.c, half)},
                      program);
    return;
  }
  Kernels& kernels = queue.kernels(program, types_of(op));
  Kernel& kernel = kernels.by_name.begin()->second;
  const Tuning& tuning = kernels.tuning();
  const bool rotated = program == Program::gemv_fast_rotated;
  const Index run_of_group = kernel.group_size * (program == Program::gemv ? 1 : tuning["vector_width"]);
  const Index row_groups = divide_up(rows, rotated ? tuning["group_rows"] : run_of_group);
  const Index wanted = std::min(
      {divide_up(queue.full_load(kernels), row_groups), most_slices, queue.scratch_limit() / column_bytes});
  const Index slice_cols =
      round_up(divide_up(op.depth(), std::max(wanted, Index{1})), rotated ? run_of_group : least_slice_cols);
  const Index slices = divide_up(op.depth(), slice_cols);
  BufferId partials = queue.scratch(Scratch::partials, slices * column_bytes);
  queue.launch(kernel, row_groups * slices, term.a, term.b, slice_cols, partials);
  sum_slices(queue, partials, slices, term.alpha, op.beta, op.c, queue.alarm(false));
}

void run(Queue& queue, const Product& op) {
  if (flops(op) == 0) return;
  switch (main_program(op)) {
    case Program::sum_slices:
      return sum_slices(queue, BufferId::none, 0, zero, op.beta, op.c, queue.alarm(false));
    case Program::ger: return update_by_vectors(queue, op);
    case Program::gemm: return multiply_matrices(queue, op);
    default: return multiply_by_column(queue, op.c.cols() == 1 ? op : transposed(op));
  }
}

void run(Queue& queue, const Batch& op) {
  const Term& term = op.term.alpha.present() ? op.term : Term{zero, op.c, op.c};
  queue.launch_items(queue.kernels(Program::by_definition, types_of(op))["batch"], op.c.window.area(),
                     first_member(term.a), term.a.storage.member_stride, first_member(term.b),
                     term.b.storage.member_stride, first_member(op.c), op.c.storage.member_stride, op.members,
                     term.alpha, op.beta);
}

}  // namespace offblas
