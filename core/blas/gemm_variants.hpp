// The two ways to multiply matrices. Each has its own packing, main loop, epilogue and scratch.
#pragma once

#include "core/blas/routines.hpp"

namespace offblas {

// The real product that a main loop sees, padded to whole tiles.
struct PaddedProduct {
  // A packed element holds `run` real ones along the depth.
  PaddedProduct(const Kernels& main_loop, const Product& op, Index run = 1)
      : span(reals_in(op.c.element())),
        tile_rows(main_loop.tuning()["tile_rows"]),
        tile_cols(main_loop.tuning()["tile_cols"]),
        round(run *
              main_loop_of(main_loop.tuning()).round_depth(main_loop.entry->precision, main_loop.tuning())) {
    resize(op.c.rows(), op.c.cols(), op.depth());
  }

  void resize(Index m, Index n, Index k) {
    rows = round_up(m * span, tile_rows);
    cols = round_up(n, tile_cols);
    depth = round_up(k * span, round);
  }

  Index tiles() const { return rows / tile_rows * (cols / tile_cols); }
  Index grain() const { return std::max(tile_rows, tile_cols); }

  Index span;
  Index tile_rows, tile_cols, round;
  Index rows = 0, cols = 0, depth = 0;
};

// A factor as it is packed, in panels of `width` rows.
constexpr Panels packed_panels(BufferId buffer, Index rows, Index width, Index depth) {
  return {buffer, 0, width * depth, 1, width, rows, depth};
}

// A matrix in scratch memory, with the window and the structure of another.
inline View scratch_like(View view, Storage storage) {
  storage.offset = -view.window.rows.begin * storage.row_stride - view.window.cols.begin * storage.col_stride;
  view.storage = storage;
  return view;
}

inline Index wide_bytes(const View& c) { return c.window.area() * size_of(widened(c.element())); }

inline View wide_matrix(BufferId buffer, const View& like) {
  return scratch_like(like,
                      {.element = widened(like.element()), .col_stride = like.rows(), .buffer = buffer});
}

class NativeGemm {
 public:
  NativeGemm(Queue& queue, const Product& op);

  const PaddedProduct& shape() const { return shape_; }

  // Whether it keeps within the scratch memory and the time of a launch, or cannot be made smaller.
  bool fits() const;
  void multiply(const Term& term, Factor beta, Alarm alarm) const;

 private:
  Panels panels_of(const View& factor, Scratch use, const Kernels& main_loop, Alarm alarm) const;

  Queue& queue_;
  const Product& op_;
  const Kernels& kernels_;
  PaddedProduct shape_;
};

class EmulatedGemm {
 public:
  // Nothing if the queue does not emulate, or it would not pay, or no part would fit.
  static std::optional<EmulatedGemm> for_product(Queue& queue, const Product& op);

  const PaddedProduct& shape() const { return shape_; }
  bool fits() const { return fits(shape_); }

  // The device leaves a term that it cannot emulate. So the native kernels must follow, with the returned
  // alarm.
  Alarm multiply(const Term& term, Factor beta, Alarm alarm) const;

 private:
  EmulatedGemm(Queue& queue, const Product& op, int least_moduli, int most_moduli);

  bool fits(const PaddedProduct& shape) const;
  void choose_moduli(const View& left, const View& right, BufferId basis, Alarm alarm) const;
  Panels pack(const View& factor, Scratch use, BufferId basis) const;

  Queue& queue_;
  const Product& op_;
  Kernels& main_loop_;
  Kernels& conversions_;
  PaddedProduct shape_;
  int least_moduli_, most_moduli_;
};

}  // namespace offblas
