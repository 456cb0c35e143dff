// A product in floating point: pack what needs it, then run the main loop, in slices if C is small.
#include "core/blas/gemm_variants.hpp"

namespace offblas {
namespace {

// Shallower slices spend more on their partial sums than they gain.
constexpr Index least_slice_depth = 256;

// A deeper sum would lose digits that CPU libraries keep, since they add up a few hundred terms at a time.
constexpr Index most_slice_depth = 8192;

Panels from_depth(Panels panels, Index first) {
  panels.offset += first * panels.depth_stride;
  panels.depth -= first;
  return panels;
}

}  // namespace

BufferId pack(Queue& queue, const View& factor, const Packing& packing, Alarm alarm) {
  const Element input = factor.element();
  const bool is_left = packing.use == Scratch::left;
  const Index span = reals_in(input);
  const Index row_span = is_left ? span : 1;
  const Index rows = round_up(factor.rows() * row_span, packing.width);
  const Element stored = packing.keeps_narrow ? input : widened(input);
  BufferId packed = queue.scratch(packing.use, rows * packing.depth * size_of(stored) / span);
  Kernels& kernels =
      queue.kernels(packing.keeps_narrow ? Program::pad_narrow : Program::pad, packing_types(input));
  const Index tile = kernels.tuning()["tile_size"];
  queue.launch(kernels["pad"], divide_up(rows / row_span, tile) * divide_up(packing.depth / span, tile),
               factor, packed, static_cast<std::int32_t>(rows), static_cast<std::int32_t>(packing.depth),
               static_cast<std::int32_t>(packing.width), static_cast<std::int32_t>(is_left), alarm);
  return packed;
}

NativeGemm::NativeGemm(Queue& queue, const Product& op)
    : queue_(queue),
      op_(op),
      kernels_(queue.kernels(gemm_program(op.outline), types_of(op))),
      shape_(kernels_, op) {}

bool NativeGemm::fits() const {
  if (shape_.depth == shape_.round && std::max(op_.c.rows(), op_.c.cols()) <= shape_.grain()) return true;
  const Element input = types_of(op_).input;
  const Index element_bytes =
      size_of(keeps_narrow(input, kernels_.tuning()) ? input : widened(input)) / shape_.span;
  return std::max(shape_.rows, shape_.cols) * shape_.depth * element_bytes <= queue_.scratch_limit() &&
         flops(op_) <= queue_.most_flops(input, kernels_.entry->rate);
}

// The factor has its depth along the columns. Only packing can raise an alarm.
Panels NativeGemm::panels_of(const View& factor, Scratch use, const Kernels& main_loop, Alarm alarm) const {
  const PaddedProduct shape(main_loop, op_);
  const bool is_left = use == Scratch::left;
  const Index width = is_left ? shape.tile_rows : shape.tile_cols;
  if (main_loop.tuning()["in_place"] != 0 && alarm.ticket == 0 && is_dense(factor) &&
      (is_left ? op_.c.cols() : op_.c.rows()) <= longest_thin_side) {
    const Storage& storage = factor.storage;
    const Index row_stride = factor.transposed ? storage.col_stride : storage.row_stride;
    return {.buffer = storage.buffer,
            .offset = storage.index(factor.window.rows.begin, factor.window.cols.begin),
            .tile_stride = width * row_stride,
            .row_stride = row_stride,
            .depth_stride = factor.transposed ? storage.row_stride : storage.col_stride,
            .rows = factor.rows(),
            .depth = factor.cols()};
  }
  const Packing packing{use, width, shape.depth, keeps_narrow(factor.element(), main_loop.tuning())};
  return packed_panels(pack(queue_, factor, packing, alarm), is_left ? shape.rows : shape.cols, width,
                       shape.depth);
}

void NativeGemm::multiply(const Term& term, Factor beta, Alarm alarm) const {
  const View& c = op_.c;
  // Enough to fill the device, where the tiles of C alone would not.
  const Index slices = std::max(
      Index{1}, std::min({queue_.full_load(kernels_) / shape_.tiles(), shape_.depth / least_slice_depth,
                          queue_.scratch_limit() / wide_bytes(c)}));
  Kernels& kernels = queue_.kernels(gemm_program(op_.outline),
                                    {term.a.element(), slices > 1 ? widened(c.element()) : c.element()});
  const PaddedProduct shape(kernels, op_);
  const Panels a = panels_of(term.a, Scratch::left, kernels, alarm);
  const Panels b = panels_of(transposed(term.b), Scratch::right, kernels, alarm);
  // A second launch would round a 16-bit result twice.
  const Index launches = is_narrow(c.element()) ? 1 : divide_up(shape.depth, slices * most_slice_depth);
  const Index slice_depth = round_up(divide_up(shape.depth, slices * launches), shape.round);
  for (Index first = 0; first < shape.depth; first += slices * slice_depth, beta = one) {
    const Index depth = std::min(slices * slice_depth, shape.depth - first);
    const Index count = divide_up(depth, slice_depth);
    const auto main_loop = [&](const View& target, Factor alpha, Factor keep) {
      queue_.launch(kernels["gemm"], shape.tiles() * count, from_depth(a, first), from_depth(b, first),
                    narrowed(depth), narrowed(slice_depth), c.window.area(), target, alpha, keep, alarm);
    };
    if (slices == 1) {
      main_loop(c, term.alpha, beta);
      continue;
    }
    BufferId partials = queue_.scratch(Scratch::partials, count * wide_bytes(c));
    View sums = wide_matrix(partials, c);
    sums.structure.diagonal = Diagonal::stored;  // Only alpha times the sum has a real diagonal.
    main_loop(sums, one, zero);
    sum_slices(queue_, partials, count, term.alpha, beta, c, alarm);
  }
}

}  // namespace offblas
