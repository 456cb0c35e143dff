// Passing views, factors and numbers to kernels, laid out as kernels/view.cl and element.cl have them.
#pragma once

#include "core/device.hpp"

namespace offblas {

// For a parameter of type int.
constexpr std::int32_t narrowed(Index number) { return static_cast<std::int32_t>(number); }

// See Signals in kernels/view.cl.
struct Alarm {
  BufferId signals;
  std::int32_t ticket;
  bool follows_emulation = false;
};

// See kernels/gemm_tile.cl.
struct Panels {
  BufferId buffer;
  Index offset, tile_stride, row_stride, depth_stride, rows, depth;
};

// Sets a kernel's arguments from left to right. A view takes two: its buffer, and its shape.
class KernelArguments {
 public:
  KernelArguments(Launch& launch, bool in_double) : launch_(launch), in_double_(in_double) {}

  void add(std::int32_t value) { set(value); }
  void add(Index value) { set(value); }
  void add(BufferId buffer) { launch_.add_bytes(&buffer, sizeof buffer, Launch::buffer_size); }

  void add(Factor factor) {
    const auto kind = static_cast<Index>(factor.kind);
    if (in_double_) {
      set(KernelFactor<double>{kind, factor.real, factor.imag});
    } else {
      set(KernelFactor<float>{kind, static_cast<float>(factor.real), static_cast<float>(factor.imag)});
    }
  }

  void add(const View& view) {
    const Storage& storage = view.storage;
    const Index row = view.window.rows.begin;
    const Index col = view.window.cols.begin;
    KernelView shape{storage.offset + row * storage.row_stride + col * storage.col_stride,
                     storage.row_stride,
                     storage.col_stride,
                     view.rows(),
                     view.cols(),
                     row - col,
                     view.structure.below,
                     view.structure.above,
                     static_cast<std::int32_t>(view.structure.mirror),
                     static_cast<std::int32_t>(view.structure.diagonal),
                     static_cast<std::int32_t>(view.conjugated),
                     static_cast<std::int32_t>(view.skips_zeros)};
    if (view.transposed) {
      std::swap(shape.row_stride, shape.col_stride);
      std::swap(shape.below, shape.above);
      shape.shift = -shape.shift;
    }
    add(storage.buffer);
    set(shape);
  }

  void add(Alarm alarm) {
    add(alarm.signals);
    set(std::array<std::int32_t, 2>{alarm.ticket, alarm.follows_emulation ? 1 : 0});
  }

  void add(const Panels& panels) {
    add(panels.buffer);
    set(std::array{panels.offset, panels.tile_stride, panels.row_stride, panels.depth_stride, panels.rows,
                   panels.depth});
  }

  void add(const Term& term) {
    add(term.a);
    add(term.b);
    add(term.alpha);
  }

 private:
  struct KernelView {
    Index offset, row_stride, col_stride, rows, cols, shift, below, above;
    std::int32_t mirror, diagonal, conjugated, skips_zeros;
  };

  template <class Real>
  struct KernelFactor {
    Index kind;
    Real real, imag;
  };

  void set(const auto& value) { launch_.add_bytes(&value, sizeof value, sizeof value); }

  Launch& launch_;
  bool in_double_;
};

}  // namespace offblas
