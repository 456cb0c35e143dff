// Choosing the kernels for a product by its shape, and the products that need no packing.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

// The rotated kernel spends a work-group on each few rows, which shorter rows do not repay.
constexpr Index least_rotated_cols = 128;
constexpr Index least_slice_cols = 32;
constexpr Index most_slices = 256;

// CPU libraries add up columns one after another, so such a sum may have runs this many times as long.
constexpr Index added_cols_allowance = 16;

constexpr Index least_halved_rows = 3000;
constexpr Index least_symv_tile = 16;
constexpr Index symv_groups_per_unit = 4;
constexpr Index batch_tile = 4;  // As in kernels/batch.cl.

bool has_dense_factors(const Product& op) {
  return std::ranges::all_of(op.terms(),
                             [](const Term& term) { return is_dense(term.a) && is_dense(term.b); });
}

bool is_whole_symmetric(const View& a) {
  const Structure& structure = a.structure;
  return structure.mirror != Mirror::none &&
         std::max(structure.below, structure.above) == Structure::unbounded &&
         a.window.rows == a.window.cols && a.storage.growth == 0 && !is_narrow(a.element());
}

Program vector_program(const Term& term) {
  if (is_whole_symmetric(term.a)) return Program::symv;
  if (!is_dense(term.a) || !is_dense(term.b) || term.a.skips_zeros || term.a.storage.row_stride != 1)
    return Program::gemv;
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

Slices multiply_in_slices(Queue& queue, const Term& term, Program program, Types types) {
  if (program == Program::symv) return multiply_symmetric(queue, term.a, term.b);
  const Index rows = term.a.rows();
  const Index column_bytes = rows * size_of(widened(types.output));
  Kernels& kernels = queue.kernels(program, types);
  Kernel& kernel = kernels.by_name.begin()->second;
  const Tuning& tuning = kernels.tuning();
  const bool rotated = program == Program::gemv_fast_rotated;
  const Index run_of_group = kernel.group_size * (program == Program::gemv ? 1 : tuning["vector_width"]);
  const Index row_groups = divide_up(rows, rotated ? tuning["group_rows"] : run_of_group);
  const Index to_fill_the_device = std::min(divide_up(queue.full_load(kernels), row_groups), most_slices);
  const Index terms = std::min(term.a.cols(), term.a.structure.below + term.a.structure.above + 1);
  const Index runs = runs_of_a_sum(terms, rotated ? kernel.group_size : added_cols_allowance);
  const Index wanted = std::min(std::max(to_fill_the_device, runs), queue.scratch_limit() / column_bytes);
  const Index slice_cols = round_up(divide_up(term.a.cols(), std::max(wanted, Index{1})),
                                    rotated ? run_of_group : least_slice_cols);
  const Index slices = divide_up(term.a.cols(), slice_cols);
  BufferId partials = queue.scratch(Scratch::partials, slices * column_bytes);
  queue.launch(kernel, row_groups * slices, term.a, term.b, slice_cols, partials);
  return {partials, slices};
}

// Whether the partial sums would be too many, or the fast kernels could read most of a part of a symmetric
// matrix as dense blocks.
bool repays_halving(const Queue& queue, const Product& op) {
  const View& a = op.slots[0].a;
  if (is_whole_symmetric(a))
    return a.rows() > least_symv_tile && a.bytes() / least_symv_tile > queue.scratch_limit();
  const bool is_full = std::max(a.structure.below, a.structure.above) == Structure::unbounded;
  return a.structure.mirror != Mirror::none && is_full && !is_narrow(op.c.element()) &&
         a.rows() >= least_halved_rows && !is_dense(unmirrored(a));
}

void multiply_by_column(Queue& queue, Product op) {
  if (repays_halving(queue, op)) {
    for (const Range rows : halves(op.c.rows(), 16)) {
      for (const Range depth : halves(op.depth(), 16))
        multiply_by_column(queue, depth_part(part(op, rows, {0, 1}), depth));
    }
    return;
  }
  op.slots[0].a = unmirrored(op.slots[0].a);
  multiply_vector(queue, op, vector_program(op.slots[0]));
}

}  // namespace

Program main_program(const Product& op) {
  if (op.term_count == 0) return Program::sum_slices;
  const Types types = types_of(op);
  if (op.depth() == 1 && types.input == types.output && has_dense_factors(op)) return Program::ger;
  if (op.term_count == 2 || std::min(op.c.rows(), op.c.cols()) > 1) return Program::gemm;
  return vector_program(op.c.cols() == 1 ? op.slots[0] : transposed(op.slots[0]));
}

void sum_slices(Queue& queue, BufferId partials, Index slices, Factor alpha, Factor beta, const View& c,
                Alarm alarm) {
  queue.launch_items(queue.kernels(Program::sum_slices, {c.element(), c.element()})["sum_slices"],
                     c.window.area(), partials, static_cast<std::int32_t>(slices), c, alpha, beta, alarm);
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
  const Slices slices = multiply_in_slices(queue, term, program, types_of(op));
  sum_slices(queue, slices.buffer, slices.count, term.alpha, op.beta, op.c, queue.alarm(false));
}

Slices multiply_in_slices(Queue& queue, const View& a, const View& x) {
  const Term term{one, a, x};
  return multiply_in_slices(queue, term, vector_program(term), {a.element(), a.element()});
}

// The kernel takes the stored triangle, whose transpose is the same matrix or its conjugate.
Slices multiply_symmetric(Queue& queue, View a, const View& x, bool goes_backwards) {
  if (a.transposed) a = a.structure.mirror == Mirror::conjugate ? adjoint(a) : transposed(a);
  Kernels& kernels = queue.kernels(Program::symv, {a.element(), a.element()});
  const Tuning& tuning = kernels.tuning();
  const auto to_fill_the_device =
      static_cast<Index>(std::sqrt(2 * symv_groups_per_unit * queue.device().info().compute_units));
  const Index size =
      std::min<Index>(round_up(divide_up(a.rows(), to_fill_the_device), std::max(tuning["row_lanes"], 32)),
                      tuning["tile_size"]);
  const Index tiles = divide_up(a.rows(), size);
  const Index groups = tiles * (tiles + 1) / 2;
  BufferId partials = queue.scratch(Scratch::partials, (tiles * a.rows() + groups) * size_of(a.element()));
  queue.launch(kernels["symv"], groups, a, x, partials, narrowed(size), goes_backwards ? 1 : 0);
  return {partials, tiles};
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
  const Term first{term.alpha, first_member(term.a), first_member(term.b)};
  const View c = first_member(op.c);
  const Product member = product(first, op.beta, c);
  const double all_flops = flops(member) * static_cast<double>(op.members);
  const bool is_large = flops(member) > most_member_flops;
  if (op.members > 1 &&
      (is_large || queue.share_of_a_launch(op.members, all_flops, c.element()) < op.members)) {
    for (const Range half : halves(op.members, 1)) run(queue, part(op, half));
    return;
  }
  if (is_large) return run(queue, member);
  queue.launch_items(queue.kernels(Program::batch, types_of(op))["batch"],
                     divide_up(c.rows(), batch_tile) * divide_up(c.cols(), batch_tile) * op.members, first.a,
                     term.a.storage.member_stride, first.b, term.b.storage.member_stride, c,
                     op.c.storage.member_stride, op.members, term.alpha, op.beta);
}

}  // namespace offblas
