// A product of doubles from products of bytes, by the second scheme of Ozaki, Uchino and Imamura.
//
// A power of two makes each row of A and each column of B whole numbers. Those are multiplied modulo several
// coprime numbers, and the Chinese remainder theorem gives the sums back. No bit of a factor is dropped: the
// device counts the moduli that the factors need, so each sum is exact until it is rounded once. Where there
// are too few, or an Inf or a NaN, the native kernels run.
#include "core/blas/gemm_variants.hpp"

namespace offblas {
namespace {

constexpr Index residues_per_element = 8;
constexpr Index most_depth = 1 << 16;  // So that a sum of products of bytes stays within 2^30.

// Room for Basis and Extent of kernels/moduli.cl.
constexpr Index basis_bytes = 3 << 10;
constexpr Index extent_bytes = 8;

}  // namespace

EmulatedGemm::EmulatedGemm(Queue& queue, const Product& op, int least_moduli, int most_moduli)
    : queue_(queue),
      op_(op),
      main_loop_(queue.kernels(Program::emulated_gemm, types_of(op))),
      conversions_(queue.kernels(Program::residues, types_of(op))),
      shape_(main_loop_, op, residues_per_element),
      least_moduli_(least_moduli),
      most_moduli_(most_moduli) {}

std::optional<EmulatedGemm> EmulatedGemm::for_product(Queue& queue, const Product& op) {
  const auto& emulation = queue.emulation(types_of(op).input);
  if (!emulation) return {};
  const int moduli =
      emulation->moduli_that_pay(real_product(op.c.element(), op.c.rows(), op.c.cols(), op.depth()));
  if (moduli == 0) return {};
  const EmulatedGemm gemm(queue, op, emulation->least_moduli, moduli);
  PaddedProduct least = gemm.shape_;
  least.resize(least.grain(), least.grain(), least.round);
  return gemm.fits(least) ? std::optional(gemm) : std::nullopt;
}

bool EmulatedGemm::fits(const PaddedProduct& shape) const {
  const Index plane_bytes =
      std::max({shape.rows * shape.depth, shape.cols * shape.depth, shape.rows * shape.cols});
  return shape.depth <= most_depth &&
         std::max(most_moduli_ * plane_bytes, basis_bytes + (shape.rows + shape.cols) * extent_bytes) <=
             queue_.scratch_limit();
}

void EmulatedGemm::choose_moduli(const View& left, const View& right, BufferId basis, Alarm alarm) const {
  const Index tile = conversions_.tuning()["tile_size"];
  const auto measure = [&](const View& factor, Index first_extent) {
    queue_.launch(conversions_["measure"], divide_up(factor.rows(), tile) * divide_up(factor.cols(), tile),
                  factor, basis, narrowed(first_extent));
  };
  const Index extents = left.rows() + right.rows();
  queue_.launch_items(conversions_["clear_extents"], extents, basis, narrowed(extents));
  measure(left, 0);
  measure(right, left.rows());
  queue_.launch(conversions_["choose_moduli"], 1, basis, narrowed(left.rows()), narrowed(right.rows()),
                narrowed(left.cols() * shape_.span), least_moduli_, most_moduli_, alarm);
  queue_.note_emulation_offered();
}

Panels EmulatedGemm::pack(const View& factor, Scratch use, BufferId basis) const {
  const bool is_left = use == Scratch::left;
  const Index rows = is_left ? shape_.rows : shape_.cols;
  const Index tile = conversions_.tuning()["tile_size"];
  const Index groups =
      divide_up(rows / (is_left ? shape_.span : 1), tile) * divide_up(shape_.depth / shape_.span, tile);
  const Index width = is_left ? shape_.tile_rows : shape_.tile_cols;
  const Index plane_depth = shape_.depth / residues_per_element;
  BufferId packed = queue_.scratch(use, rows * shape_.depth * most_moduli_);
  queue_.launch(conversions_["pack_residues"], groups, factor, packed, narrowed(rows), narrowed(plane_depth),
                most_moduli_, narrowed(width), is_left ? 1 : 0, basis, narrowed(is_left ? 0 : op_.c.rows()));
  return packed_panels(packed, rows, width, plane_depth * most_moduli_);
}

Alarm EmulatedGemm::multiply(const Term& term, Factor beta, Alarm alarm) const {
  const View& c = op_.c;
  BufferId basis = queue_.scratch(Scratch::extra, basis_bytes + (c.rows() + c.cols()) * extent_bytes);
  choose_moduli(term.a, transposed(term.b), basis, alarm);
  const Panels a = pack(term.a, Scratch::left, basis);
  const Panels b = pack(transposed(term.b), Scratch::right, basis);
  const Index plane_bytes = shape_.rows * shape_.cols;
  const View planes =
      scratch_like(c, {.row_stride = shape_.span,
                       .col_stride = shape_.rows,
                       .buffer = queue_.scratch(Scratch::partials, most_moduli_ * plane_bytes)});
  const Index plane_depth = shape_.depth / residues_per_element;
  queue_.launch(main_loop_["gemm"], shape_.tiles() * most_moduli_, a, b, narrowed(plane_depth * most_moduli_),
                narrowed(plane_depth), plane_bytes, planes, basis);
  queue_.launch_items(conversions_["rebuild"], c.window.area(), planes, plane_bytes, basis, c, term.alpha,
                      beta);
  alarm.follows_emulation = true;
  return alarm;
}

}  // namespace offblas
