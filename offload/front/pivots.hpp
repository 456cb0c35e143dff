// Lists of integers in host memory, and the exchanges of rows that they stand for.
#pragma once

#include <cstring>

#include "host_cache/host_address.hpp"

namespace offblas {

inline Index integer_at(const View& list, Index position) {
  const void* memory = list.storage.memory;
  return list.element() == Element::i64 ? static_cast<const Index*>(memory)[position]
                                        : static_cast<const std::int32_t*>(memory)[position];
}

inline void set_integer(const View& list, Index position, Index value) {
  std::memcpy(host_address(list.storage, position, 0), &value, size_of(list.element()));
}

// Exchanges each of `rows` with its pivot, for elements of so many bytes.
template <size_t bytes>
void swap_rows_of(const View& a, const View& pivots, Range rows, bool backwards) {
  struct Word {  // std::swap would take a bare array byte by byte.
    std::array<std::byte, bytes> parts;
  };
  const auto column = [&](Index col) {
    return reinterpret_cast<Word*>(corner_of(cols_of(a, {col, a.cols()})));
  };
  // The rows of a transposed view are contiguous. Otherwise each column is done while it is in the cache, and
  // the next is brought there meanwhile, in order.
  const Index width = a.transposed ? a.cols() : 1;
  const Index stride = a.transposed ? a.storage.col_stride : a.storage.row_stride;
  const Index pace = (a.rows() - rows.begin) / std::max<Index>(rows.size(), 1);
  for (Index col = 0; col < a.cols(); col += width) {
    Word* first = column(col);
    const Word* next = column(std::min(col + 1, a.cols() - 1));
    for (Index step = 0; step < rows.size(); ++step) {
      __builtin_prefetch(next + (rows.begin + step * pace) * stride);
      const Index row = backwards ? rows.end - 1 - step : rows.begin + step;
      Word* own = first + row * stride;
      Word* pivot = first + (integer_at(pivots, row) - 1) * stride;
      for (Index i = 0; i < width; ++i) std::swap(own[i], pivot[i]);
    }
  }
}

inline void swap_rows(const View& a, const View& pivots, Range rows, bool backwards = false) {
  const Index bytes = size_of(a.element());
  (bytes == 4   ? swap_rows_of<4>
   : bytes == 8 ? swap_rows_of<8>
                : swap_rows_of<16>)(a, pivots, rows, backwards);
}

}  // namespace offblas
