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

// Exchanges each of `rows` with its pivot.
inline void swap_rows(const View& a, const View& pivots, Range rows, bool backwards = false) {
  const auto swap = [](std::byte* x, std::byte* y, Index bytes) {
    std::array<std::byte, 512> held;
    for (Index done = 0; done < bytes && x != y; done += std::ssize(held)) {
      const Index size = std::min(bytes - done, std::ssize(held));
      std::memcpy(held.data(), x + done, size);
      std::memcpy(x + done, y + done, size);
      std::memcpy(y + done, held.data(), size);
    }
  };
  // The rows of a transposed view are contiguous. Otherwise each column is done while it is in the cache.
  const Index width = a.transposed ? a.cols() : 1;
  for (Index col = 0; col < a.cols(); col += width) {
    const auto place = [&](Index row) { return corner_of(block(a, {row, row + 1}, {col, col + 1})); };
    for (Index step = 0; step < rows.size(); ++step) {
      const Index row = backwards ? rows.end - 1 - step : rows.begin + step;
      swap(place(row), place(integer_at(pivots, row) - 1), width * size_of(a.element()));
    }
  }
}

}  // namespace offblas
