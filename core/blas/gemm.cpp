// Matrix times matrix: cutting it to fit, and launching each variant that the device may find it needs.
#include "core/blas/gemm_variants.hpp"

namespace offblas {
namespace {

// Zeros that the main loop would multiply by and the reference would not.
bool has_unused_zeros(const View& factor) {
  return factor.skips_zeros || (!is_dense(factor) && factor.structure.mirror == Mirror::none);
}

// Halves the work until it fits. 16-bit results are summed in float, and rounded once.
void multiply_in_parts(Queue& queue, const Product& op, const PaddedProduct& shape) {
  const Index grain = shape.grain();
  const Index longer_side = std::max(op.c.rows(), op.c.cols());
  const auto recurse = [&](const Product& half) { run(queue, half); };
  const bool rounds = is_narrow(op.c.element());
  if (longer_side > grain && (longer_side >= op.depth() || rounds)) return halve(op, grain, false, recurse);
  if (!rounds) {
    for (const Range half : halves(op.depth(), shape.round)) recurse(depth_part(op, half));
    return;
  }
  BufferId sums = queue.scratch(Scratch::extra, wide_bytes(op.c));
  const Term& term = op.slots[0];
  recurse(product({one, term.a, term.b}, zero, wide_matrix(sums, op.c)));
  sum_slices(queue, sums, 1, term.alpha, op.beta, op.c, queue.alarm(false));
}

void multiply_by_definition(Queue& queue, const Product& op, const Term& term, const Term& other, Factor beta,
                            Alarm alarm) {
  Kernel& kernel = queue.kernels(Program::by_definition, types_of(op))["by_definition"];
  const Index area = op.c.window.area();
  // A second launch would round a 16-bit result twice.
  const Index depth = is_narrow(op.c.element()) ? op.depth() : std::min(op.depth(), most_steps_of_an_item);
  const Index elements = queue.share_of_a_launch(
      area, flops(op) * static_cast<double>(depth) / static_cast<double>(op.depth()), op.c.element());
  const Index items = std::min(elements, queue.device().info().compute_units * 2048);
  for (Index l = 0; l < op.depth(); l += depth) {
    for (Index first = 0; first < area; first += elements) {
      queue.launch_items(kernel, items, term, other.a, other.b, op.c, l == 0 ? beta : one, alarm, first,
                         std::min(first + elements, area), l, std::min(l + depth, op.depth()));
    }
  }
}

}  // namespace

void prepare(Device& device, const TypedProgram& program) {
  const Types types = program.second;
  const Tuning& tuning = device.kernels(program.first, types).tuning();
  if (program.first == Program::emulated_gemm) device.kernels(Program::residues, types);
  if (program.first != Program::gemm) return;
  device.kernels(keeps_narrow(types.input, tuning) ? Program::pad_narrow : Program::pad,
                 packing_types(types.input));
}

void multiply_matrices(Queue& queue, const Product& op) {
  const NativeGemm native(queue, op);
  if (!native.fits()) return multiply_in_parts(queue, op, native.shape());
  const auto emulated = EmulatedGemm::for_product(queue, op);
  if (emulated && !emulated->fits()) return multiply_in_parts(queue, op, emulated->shape());

  for (int t = 0; t < op.term_count; ++t) {
    const Term& term = op.slots.at(t);
    const Factor beta = t == 0 ? op.beta : one;
    Alarm alarm = queue.alarm(has_unused_zeros(term.a) || has_unused_zeros(term.b));
    if (emulated) alarm = emulated->multiply(term, beta, alarm);
    native.multiply(term, beta, alarm);
    if (alarm.ticket != 0)
      multiply_by_definition(queue, op, term, op.slots.at(op.term_count - 1 - t), beta, alarm);
  }
}

}  // namespace offblas
