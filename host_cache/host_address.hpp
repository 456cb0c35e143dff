// Where the elements of a view lie in host memory.
#pragma once

#include <cstddef>

#include "core/operation.hpp"

namespace offblas {

// `row` and `col` are in the coordinates of the storage.
inline std::byte* host_address(const Storage& storage, Index row, Index col) {
  void* base = storage.memory;
  Index index = 0;
  if (storage.member_cols > 0) {
    const Index member = col / storage.member_cols;
    col -= member * storage.member_cols;
    if (storage.indirect) base = static_cast<void**>(base)[member];
    index += member * storage.member_stride;
  }
  return static_cast<std::byte*>(base) + (index + storage.index(row, col)) * size_of(storage.element);
}

inline std::byte* corner_of(const View& view) {
  return host_address(view.storage, view.window.rows.begin, view.window.cols.begin);
}

// The product of one member of a batch on the host.
inline Product member_product(const Batch& batch, Index member) {
  const auto matrix = [&](View view) {
    const Storage& storage = view.storage;
    view.window.cols = {0, storage.member_cols};
    if (!view.window.empty()) {
      const Index first_col =
          (batch.c.window.cols.begin / batch.c.storage.member_cols + member) * storage.member_cols;
      view.storage = {host_address(storage, 0, first_col), storage.element, 0, 1, storage.col_stride};
    }
    return view;
  };
  if (!batch.term.alpha.present()) return product({}, batch.beta, matrix(batch.c));
  return product({batch.term.alpha, matrix(batch.term.a), matrix(batch.term.b)}, batch.beta, matrix(batch.c));
}

}  // namespace offblas
