// Large products with a short side have programs of their own. Those read a factor where it lies if it is
// used only a few times, and two of them have tiles that are no wider than the short side needs.
#pragma once

#include "core/operation.hpp"
#include "core/program.hpp"

namespace offblas {

// Beyond this many rows or columns of C, the factor that they share repays packing.
inline constexpr Index longest_thin_side = 512;

constexpr bool can_be_read_in_place(Element input) { return input == Element::f32 || input == Element::f64; }

constexpr Program gemm_program(Outline outline) {
  constexpr std::array programs{Program::gemm, Program::gemm_thin, Program::gemm_few_rows,
                                Program::gemm_few_cols};
  return programs.at(static_cast<size_t>(outline));
}

constexpr Outline outline_of(const Product& op) {
  constexpr Index least_factor_bytes = 16 << 20;  // Less would not repay compiling a program.
  const Term& term = op.slots[0];
  if (op.term_count == 0 || std::max(term.a.bytes(), term.b.bytes()) < least_factor_bytes)
    return Outline::usual;
  const Index rows = op.c.rows() * reals_in(op.c.element());
  const Index side = std::min(rows, op.c.cols());
  if (side <= narrow_tile_side) return side < rows ? Outline::few_cols : Outline::few_rows;
  return side <= longest_thin_side && can_be_read_in_place(term.a.element()) ? Outline::thin : Outline::usual;
}

// For a whole call. The products within other algorithms stay usual, so that they need no further program.
constexpr Operation outlined(Operation op) {
  if (auto* product = std::get_if<Product>(&op)) product->outline = outline_of(*product);
  return op;
}

}  // namespace offblas
