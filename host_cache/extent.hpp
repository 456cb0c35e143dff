// Stretches of host memory, as ranges of addresses.
#pragma once

#include <unistd.h>

#include "host_cache/host_address.hpp"

namespace offblas {

// What one page of a page table maps: 2 MiB with pages of 4 KiB, and 512 MiB with those of 64 KiB.
inline Index huge_page() {
  const Index page = getpagesize();
  return page / static_cast<Index>(sizeof(void*)) * page;
}

inline Index address_of(const void* place) { return reinterpret_cast<Index>(place); }

inline std::byte* bytes_at(Index address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

constexpr bool meet(Range a, Range b) { return !intersection(a, b).empty(); }
constexpr bool covers(Range outer, Range inner) { return intersection(outer, inner) == inner; }

// The pages that lie wholly inside, and those that it touches.
inline Range inner_pages(Range bytes) {
  const Index page = getpagesize();
  return {round_up(bytes.begin, page), bytes.end / page * page};
}

inline Range outer_pages(Range bytes) {
  const Index page = getpagesize();
  return {bytes.begin / page * page, round_up(bytes.end, page)};
}

// Its strides may have any signs, so either end may lie at any corner.
inline Range extent_of_corners(const Storage& storage, Box box) {
  const Index cols = storage.member_cols > 0 ? storage.member_cols : box.cols.size();
  const Index size = size_of(storage.element);
  Range extent = Range{0, size}.shifted(address_of(host_address(storage, box.rows.begin, box.cols.begin)));
  for (const Index reach : {(box.rows.size() - 1) * storage.row_stride, (cols - 1) * storage.col_stride,
                            (box.cols.size() / cols - 1) * storage.member_stride})
    (reach < 0 ? extent.begin : extent.end) += reach * size;
  return extent;
}

// From the first byte of a whole operand to its last. Empty for a batch that is not one rising array.
inline Range extent_of(const View& view) {
  const Storage& storage = view.storage;
  const Box box = hull(direct_box(view), mirrored_box(view));
  if (storage.is_irregular && !box.empty()) return extent_of_corners(storage, box);
  if (box.empty() || storage.indirect || storage.member_stride < 0) return {};
  const Index first = address_of(host_address(storage, box.rows.begin, box.cols.begin));
  const Index last = address_of(host_address(storage, box.rows.end - 1, box.cols.end - 1));
  return {std::min(first, last), std::max(first, last) + size_of(storage.element)};
}

// Eight bytes of a stretch, by their place among `count`. They are spread evenly but not regularly, so that
// they do not all fall in one row of a matrix.
inline Index sample_address(Range bytes, Index number, Index count) {
  const Index words = bytes.size() / 8 / count;
  const auto scattered =
      static_cast<Index>(static_cast<std::uint64_t>(number + 1) * 0x9e3779b97f4a7c15 >> 24);
  return bytes.begin + 8 * (number * words + scattered % words);
}

}  // namespace offblas
