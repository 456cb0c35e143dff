// Matrix times matrix: pack both factors, then run the main loop, in slices of the depth if C is small.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

// Shallower slices spend more on their partial sums than they gain.
constexpr Index least_slice_depth = 256;

// The real product that the main loop sees, padded to whole tiles.
struct Plan {
  Plan(const Tuning& tuning, const Product& op)
      : input(op.slots[0].a.element()),
        span(is_complex(input) ? 2 : 1),
        keeps_narrow(offblas::keeps_narrow(input, tuning)),
        tile_rows(tuning["tile_rows"]),
        tile_cols(tuning["tile_cols"]),
        round(round_depth(precision_of(input), tuning)),
        rows(round_up(op.c.rows() * span, tile_rows)),
        cols(round_up(op.c.cols(), tile_cols)),
        depth(round_up(op.depth() * span, round)) {}

  Index tiles() const { return rows / tile_rows * (cols / tile_cols); }
  Index packed_bytes() const {
    return std::max(rows, cols) * depth * size_of(keeps_narrow ? input : widened(input)) / span;
  }

  Element input;
  Index span;
  bool keeps_narrow;
  Index tile_rows, tile_cols, round;
  Index rows, cols, depth;
};

// Zeros that the main loop would multiply by and the reference would not.
bool has_unused_zeros(const View& factor) {
  return factor.skips_zeros || (!is_dense(factor) && factor.structure.mirror == Mirror::none);
}

Index wide_bytes(const View& c) { return c.window.area() * size_of(widened(c.element())); }

View wide_matrix(BufferId buffer, const View& like) {
  View view = like;
  view.storage = {.element = widened(like.element()), .col_stride = like.rows(), .buffer = buffer};
  view.storage.offset = -like.window.rows.begin - like.window.cols.begin * like.rows();
  return view;
}

// Enough slices to fill the device, where the tiles of C alone would not.
Index count_slices(const Queue& queue, const Kernels& kernels, const Plan& plan, const View& c) {
  return std::max(Index{1}, std::min({queue.full_load(kernels) / plan.tiles(), plan.depth / least_slice_depth,
                                      queue.scratch_limit() / wide_bytes(c)}));
}

void multiply_term(Queue& queue, const Product& op, const Term& term, Factor beta, Index slices,
                   Alarm alarm) {
  const Element input = term.a.element();
  Kernels& kernels =
      queue.kernels(Program::gemm, {input, slices > 1 ? widened(op.c.element()) : op.c.element()});
  const Plan plan(kernels.tuning(), op);
  BufferId a = pack(queue, term.a, {Scratch::left, plan.tile_rows, plan.depth, plan.keeps_narrow}, alarm);
  BufferId b =
      pack(queue, transposed(term.b), {Scratch::right, plan.tile_cols, plan.depth, plan.keeps_narrow}, alarm);
  const Index slice_depth = round_up(divide_up(plan.depth, slices), plan.round);
  const Index count = divide_up(plan.depth, slice_depth);
  const auto main_loop = [&](const View& target, Factor alpha, Factor keep) {
    queue.launch(kernels["gemm"], plan.tiles() * count, a, b, static_cast<std::int32_t>(plan.depth),
                 static_cast<std::int32_t>(slice_depth), op.c.window.area(), target, alpha, keep, alarm.flag,
                 alarm.ticket);
  };
  if (slices == 1) return main_loop(op.c, term.alpha, beta);
  BufferId partials = queue.scratch(Scratch::partials, count * wide_bytes(op.c));
  View sums = wide_matrix(partials, op.c);
  sums.structure.diagonal = Diagonal::stored;  // Only alpha times the sum has a real diagonal.
  main_loop(sums, one, zero);
  sum_slices(queue, partials, count, term.alpha, beta, op.c, alarm);
}

// Halves the work until its packed factors fit. 16-bit results are summed in float, and rounded once.
void multiply_in_parts(Queue& queue, const Product& op, const Plan& plan) {
  const Index grain = std::max(plan.tile_rows, plan.tile_cols);
  const Index longer_side = std::max(op.c.rows(), op.c.cols());
  const auto recurse = [&](const Product& half) { run(queue, half); };
  const bool rounds = is_narrow(op.c.element());
  if (longer_side > grain && (longer_side >= op.depth() || rounds)) return halve(op, grain, false, recurse);
  if (!rounds) {
    for (const Range half : halves(op.depth(), plan.round)) recurse(depth_part(op, half));
    return;
  }
  BufferId sums = queue.scratch(Scratch::wide_sums, wide_bytes(op.c));
  const Term& term = op.slots[0];
  recurse(product({one, term.a, term.b}, zero, wide_matrix(sums, op.c)));
  sum_slices(queue, sums, 1, term.alpha, op.beta, op.c, queue.alarm(false));
}

}  // namespace

BufferId pack(Queue& queue, const View& factor, const Packing& packing, Alarm alarm) {
  const Element input = factor.element();
  const bool is_left = packing.use == Scratch::left;
  const Index span = is_complex(input) ? 2 : 1;
  const Index row_span = is_left ? span : 1;
  const Index rows = round_up(factor.rows() * row_span, packing.width);
  const Element stored = packing.keeps_narrow ? input : widened(input);
  BufferId packed = queue.scratch(packing.use, rows * packing.depth * size_of(stored) / span);
  Kernels& kernels =
      queue.kernels(packing.keeps_narrow ? Program::pad_narrow : Program::pad, packing_types(input));
  const Index tile = kernels.tuning()["tile_size"];
  queue.launch(kernels["pad"], divide_up(rows / row_span, tile) * divide_up(packing.depth / span, tile),
               factor, packed, static_cast<std::int32_t>(rows), static_cast<std::int32_t>(packing.depth),
               static_cast<std::int32_t>(packing.width), static_cast<std::int32_t>(is_left), alarm.flag,
               alarm.ticket);
  return packed;
}

void multiply_matrices(Queue& queue, const Product& op) {
  const Types types = types_of(op);
  const Kernels& kernels = queue.kernels(Program::gemm, types);
  const Plan plan(kernels.tuning(), op);
  const bool is_least = plan.depth == plan.round &&
                        std::max(op.c.rows(), op.c.cols()) <= std::max(plan.tile_rows, plan.tile_cols);
  if (plan.packed_bytes() > queue.scratch_limit() && !is_least) return multiply_in_parts(queue, op, plan);

  const Index slices = count_slices(queue, kernels, plan, op.c);
  for (int t = 0; t < op.term_count; ++t) {
    const Term& term = op.slots.at(t);
    const Term& other = op.slots.at(op.term_count - 1 - t);
    const Factor beta = t == 0 ? op.beta : one;
    const Alarm alarm = queue.alarm(has_unused_zeros(term.a) || has_unused_zeros(term.b));
    multiply_term(queue, op, term, beta, slices, alarm);
    if (alarm.ticket == 0) continue;
    const Index items = std::min(op.c.window.area(), queue.device().info().compute_units * 2048);
    queue.launch_items(queue.kernels(Program::by_definition, types)["by_definition"], items, term, other.a,
                       other.b, op.c, beta, alarm.flag, alarm.ticket);
  }
}

}  // namespace offblas
