// Passing views, factors and numbers to kernels, laid out as kernels/view.cl and element.cl have them.
#pragma once

#include "core/device.hpp"

namespace offblas {

// Sets a kernel's arguments from left to right. A view takes two: its buffer, and its shape.
class KernelArguments {
 public:
  explicit KernelArguments(Kernel& kernel) : kernel_(kernel) {}

  void add(cl_int value) { set(value); }
  void add(Index value) { set(value); }
  void add(cl_mem buffer) { kernel_.handle.setArg(next_++, sizeof(cl_mem), &buffer); }

  void add(Factor factor) {
    const auto kind = static_cast<cl_long>(factor.kind);
    if (kernel_.in_double) {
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
                     static_cast<cl_int>(view.structure.mirror),
                     static_cast<cl_int>(view.structure.diagonal),
                     static_cast<cl_int>(view.conjugated),
                     static_cast<cl_int>(view.skips_zeros)};
    if (view.transposed) {
      std::swap(shape.row_stride, shape.col_stride);
      std::swap(shape.below, shape.above);
      shape.shift = -shape.shift;
    }
    add(static_cast<cl_mem>(storage.memory));
    set(shape);
  }

  void add(const Term& term) {
    add(term.a);
    add(term.b);
    add(term.alpha);
  }

 private:
  struct KernelView {
    cl_long offset, row_stride, col_stride, rows, cols, shift, below, above;
    cl_int mirror, diagonal, conjugated, skips_zeros;
  };

  template <class Real>
  struct KernelFactor {
    cl_long kind;
    Real real, imag;
  };

  void set(const auto& value) { kernel_.handle.setArg(next_++, sizeof value, &value); }

  Kernel& kernel_;
  cl_uint next_ = 0;
};

}  // namespace offblas
