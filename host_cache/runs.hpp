// An operand taken as equally spaced runs of bytes.
#pragma once

#include "host_cache/extent.hpp"

namespace offblas {

struct Runs {
  Index first = 0;
  Index length = 0;
  Index spacing = 1;
  Index count = 0;

  Range operator[](Index number) const { return Range{0, length}.shifted(first + number * spacing); }
  Index end() const { return (*this)[count - 1].end; }

  bool meets(Range bytes) const {
    // The first run that ends after the bytes begin.
    const Index run = bytes.begin < first + length ? 0 : (bytes.begin - first - length) / spacing + 1;
    return run < count && first + run * spacing < bytes.end;
  }
};

// They hold every element of the view. A packed, banded or irregular matrix and a batch get one run, of all
// their extent.
inline Runs runs_of(const View& view) {
  const Storage& storage = view.storage;
  const Box box = hull(direct_box(view), mirrored_box(view));
  const Index size = size_of(storage.element);
  const Range extent = extent_of(view);
  const Runs solid{extent.begin, extent.size(), 1, 1};
  if (storage.growth != 0 || storage.member_cols != 0 || storage.is_irregular) return solid;
  if (box.cols.size() == 1 && std::abs(storage.row_stride) > 1)
    return {extent.begin, size, std::abs(storage.row_stride) * size, box.rows.size()};
  if (box.cols.size() > 1 && storage.col_stride > box.rows.size())
    return {extent.begin, box.rows.size() * size, storage.col_stride * size, box.cols.size()};
  return solid;
}

}  // namespace offblas
