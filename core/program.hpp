// The units of compilation, in one table.
#pragma once

#include <algorithm>

#include "core/operation.hpp"
#include "database/family.hpp"

namespace offblas {

enum class Program : std::uint8_t {
  axpy,
  dot,
  gemv,
  gemv_fast,
  gemv_fast_rotated,
  symv,
  ger,
  gemm,
  gemm_thin,  // These three are for products with a short side.
  gemm_few_rows,
  gemm_few_cols,
  emulated_gemm,
  residues,
  copy,
  transpose,
  pad,
  pad_narrow,  // Leaves 16-bit elements as they are, for the matrix units.
  invert,
  sum_slices,
  by_definition,
  batch,
  unpack,
  assign,
  lu_panel,
  swap_rows,
  qr_panel,
  cholesky_panel,
  two_sided,
  two_sided_pass,
  indefinite,
  secular,
  held_lu,
  held_qr,
  tall_held_lu,  // These two hold fewer columns, of more rows.
  tall_held_qr,
  held_tridiagonal,
  held_bidiagonal,
  schur,
  pivoted,
  stack_product,
  stack_solve,
  stack_qr,
  stack_eigen,
  stack_svd
};

constexpr bool is_for_stacks(Program program) { return program >= Program::stack_product; }

// They serve LAPACK, with no parameters of their own.
constexpr bool is_untuned_lapack(Program program) {
  return program == Program::schur || program == Program::pivoted;
}

constexpr bool is_tall(Program program) {
  return program == Program::tall_held_lu || program == Program::tall_held_qr;
}

using TypedProgram = std::pair<Program, Types>;
using Programs = std::vector<TypedProgram>;

// What gemm_few_rows and gemm_few_cols cut one side of the family's tile to.
inline constexpr int narrow_tile_side = 64;

struct Recipe {
  Program program;
  std::string_view name;
  Family family;                          // Whose parameters it is built with.
  std::array<std::string_view, 6> files;  // A main loop adds its own.
};

inline constexpr auto recipes = std::to_array<Recipe>({
    {Program::axpy, "axpy", Family::axpy, {"run.cl", "axpy.cl"}},
    {Program::dot, "dot", Family::dot, {"run.cl", "reduce.cl"}},
    {Program::gemv, "gemv", Family::gemv, {"gemv_slice.cl", "gemv.cl"}},
    {Program::gemv_fast, "gemv_fast", Family::gemv_fast, {"run.cl", "gemv_slice.cl", "gemv_fast.cl"}},
    {Program::gemv_fast_rotated,
     "gemv_fast_rotated",
     Family::gemv_fast_rotated,
     {"run.cl", "gemv_slice.cl", "gemv_fast_rotated.cl"}},
    {Program::symv, "symv", Family::symv, {"streamed.cl", "symv.cl"}},
    {Program::ger, "ger", Family::ger, {"run.cl", "ger.cl"}},
    {Program::gemm, "gemm", Family::gemm, {"gemm_floating.cl", "gemm_tile.cl"}},
    {Program::gemm_thin, "gemm_thin", Family::gemm, {"gemm_floating.cl", "gemm_tile.cl"}},
    {Program::gemm_few_rows, "gemm_few_rows", Family::gemm, {"gemm_floating.cl", "gemm_tile.cl"}},
    {Program::gemm_few_cols, "gemm_few_cols", Family::gemm, {"gemm_floating.cl", "gemm_tile.cl"}},
    {Program::emulated_gemm,
     "emulated_gemm",
     Family::emulated_gemm,
     {"moduli.cl", "gemm_residual.cl", "gemm_tile.cl"}},
    {Program::copy, "copy", Family::copy, {"run.cl", "copy.cl"}},
    {Program::transpose, "transpose", Family::transpose, {"tile.cl", "transpose.cl"}},
    {Program::pad, "pad", Family::pad, {"tile.cl", "pad.cl"}},
    {Program::pad_narrow, "pad_narrow", Family::pad, {"tile.cl", "pad.cl"}},
    {Program::residues,
     "residues",
     Family::pad,
     {"tile.cl", "moduli.cl", "to_residues.cl", "from_residues.cl"}},
    {Program::invert, "invert", Family::invert, {"invert.cl"}},
    {Program::sum_slices, "sum_slices", Family::copy, {"sum_slices.cl"}},
    {Program::by_definition, "by_definition", Family::copy, {"by_definition.cl"}},
    {Program::batch, "batch", Family::copy, {"batch.cl"}},
    {Program::unpack, "unpack", Family::copy, {"unpack.cl"}},
    {Program::assign, "assign", Family::copy, {"assign.cl"}},
    {Program::lu_panel,
     "lu_panel",
     Family::lu_panel,
     {"status.cl", "mail.cl", "pivots.cl", "panel.cl", "lu_panel.cl"}},
    {Program::swap_rows, "swap_rows", Family::lu_panel, {"swap_rows.cl"}},
    {Program::qr_panel,
     "qr_panel",
     Family::qr_panel,
     {"status.cl", "mail.cl", "reflector.cl", "panel.cl", "qr_panel.cl"}},
    {Program::cholesky_panel, "cholesky_panel", Family::cholesky_panel, {"cholesky_panel.cl"}},
    {Program::two_sided,
     "two_sided",
     Family::two_sided,
     {"lanes.cl", "reflector.cl", "two_sided.cl", "two_sided_step.cl"}},
    {Program::two_sided_pass,
     "two_sided_pass",
     Family::two_sided,
     {"lanes.cl", "reflector.cl", "streamed.cl", "two_sided.cl", "two_sided_pass.cl"}},
    {Program::indefinite, "indefinite", Family::two_sided, {"lanes.cl", "indefinite.cl"}},
    {Program::secular, "secular", Family::secular, {"secular.cl"}},
    {Program::held_lu,
     "held_lu",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "pivots.cl", "held_lu.cl"}},
    {Program::held_qr,
     "held_qr",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "reflector.cl", "held_qr.cl"}},
    {Program::tall_held_lu,
     "tall_held_lu",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "pivots.cl", "held_lu.cl"}},
    {Program::tall_held_qr,
     "tall_held_qr",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "reflector.cl", "held_qr.cl"}},
    {Program::held_tridiagonal,
     "held_tridiagonal",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "reflector.cl", "held_sweep.cl", "held_tridiagonal.cl"}},
    {Program::held_bidiagonal,
     "held_bidiagonal",
     Family::held,
     {"status.cl", "mail.cl", "held.cl", "reflector.cl", "held_sweep.cl", "held_bidiagonal.cl"}},
    {Program::schur, "schur", Family::copy, {"reflector.cl", "bulges.cl", "deflation.cl", "eigenvectors.cl"}},
    {Program::pivoted, "pivoted", Family::copy, {"reflector.cl", "pivoted.cl"}},
    {Program::stack_product, "stack_product", Family::copy, {"stack.cl", "stack_product.cl"}},
    {Program::stack_solve, "stack_solve", Family::copy, {"stack.cl", "stack_solve.cl"}},
    {Program::stack_qr, "stack_qr", Family::copy, {"stack.cl", "stack_reflectors.cl", "stack_qr.cl"}},
    {Program::stack_eigen,
     "stack_eigen",
     Family::copy,
     {"stack.cl", "stack_reflectors.cl", "stack_spectrum.cl", "stack_eigen.cl"}},
    {Program::stack_svd,
     "stack_svd",
     Family::copy,
     {"stack.cl", "stack_reflectors.cl", "stack_spectrum.cl", "stack_svd.cl"}},
});

constexpr const Recipe& recipe_of(Program program) {
  return *std::ranges::find(recipes, program, &Recipe::program);
}

// The first of its programs.
constexpr Program main_program(Family family) {
  return std::ranges::find(recipes, family, &Recipe::family)->program;
}

}  // namespace offblas
