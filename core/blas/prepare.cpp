// Building an operation's programs ahead of it. Any that this overlooks is built when it is launched.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

std::vector<Program> programs(const Product& op) {
  const Program main = main_program(op);
  if (main == Program::gemm) {
    std::vector list{main, Program::sum_slices, Program::by_definition};
    if (outline_of(op) != Outline::usual) list.push_back(gemm_program(outline_of(op)));
    return list;
  }
  if (main == Program::gemv && op.slots[0].a.structure.mirror != Mirror::none)
    return {main, Program::gemv_fast, Program::gemv_fast_rotated, Program::sum_slices};
  return {main, Program::sum_slices};
}

std::vector<Program> programs(const Triangular& op) {
  if (op.b.cols() > 1 && op.action == Triangular::Action::multiply)
    return {Program::invert, Program::copy, Program::gemm, Program::sum_slices, Program::by_definition};
  if (op.b.cols() > 1) return {Program::invert, Program::gemm, Program::sum_slices};
  return {Program::invert, Program::gemv, Program::gemv_fast, Program::gemv_fast_rotated,
          Program::sum_slices};
}

std::vector<Program> programs(const Map& op) { return {main_program(op)}; }
std::vector<Program> programs(const Reduction& /*op*/) { return {Program::dot}; }
std::vector<Program> programs(const Batch& /*op*/) { return {Program::by_definition}; }

}  // namespace

Programs programs_for(const Operation& op) {
  const Types types = types_of(op);
  Programs list;
  for (const Program program :
       std::visit([](const auto& alternative) { return programs(alternative); }, op)) {
    list.emplace_back(program, program == Program::sum_slices ? Types{types.output, types.output} : types);
  }
  return list;
}

void prepare(Device& device, const Programs& programs) {
  for (const auto& [program, types] : programs) {
    const Tuning& tuning = device.kernels(program, types).tuning();
    if (program == Program::emulated_gemm) device.kernels(Program::residues, types);
    if (program != Program::gemm) continue;
    device.kernels(keeps_narrow(types.input, tuning) ? Program::pad_narrow : Program::pad,
                   packing_types(types.input));
  }
}

}  // namespace offblas
