// The inner loops of staging, which are what bounds a large call.
#include "host_cache/staging/staging_copy.hpp"

#include <cstring>

#include "host_cache/host_address.hpp"
#include "processor/processor.hpp"

namespace offblas {
namespace {

// Below this, a piece is better left in the cache for whoever reads it next.
constexpr Index least_streamed_piece = 128 << 10;
constexpr Index least_streamed_run = 256;
constexpr Index prefetch_distance = 4096;

template <size_t size>
void copy_strided(std::byte* to, Index to_stride, const std::byte* from, Index from_stride, Index count) {
  for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, size);
}

void copy_strided(std::byte* to, Index to_stride, const std::byte* from, Index from_stride, Index count,
                  Index size) {
  switch (size) {
    case 2: return copy_strided<2>(to, to_stride, from, from_stride, count);
    case 4: return copy_strided<4>(to, to_stride, from, from_stride, count);
    case 8: return copy_strided<8>(to, to_stride, from, from_stride, count);
    default: return copy_strided<16>(to, to_stride, from, from_stride, count);
  }
}

Structure without_unit_diagonal(Structure structure) {
  if (structure.diagonal != Diagonal::unit) return structure;
  if (structure.below == 0) structure.below = -1;
  if (structure.above == 0) structure.above = -1;
  return structure;
}

// Short lines, such as those of a stack, would cost more to find than to copy.
bool is_one_run(const Piece& piece) {
  const ImageLayout& layout = *piece.layout;
  const Storage& host = layout.host;
  return host.row_stride == 1 && host.col_stride == piece.positions.size() &&
         host.col_stride == piece.staged_pitch() && host.growth == 0 && !host.indirect &&
         host.member_stride == host.member_cols * host.col_stride &&
         is_dense({host, layout.structure, layout.box});
}

}  // namespace

void copy_staged(const Piece& piece, std::byte* staged, Direction direction, Range elements) {
  const ImageLayout& layout = *piece.layout;
  const bool up = direction == Direction::up;
  const Index size = size_of(layout.host.element);
  const Index length = piece.positions.size();
  const Index pitch = piece.staged_pitch();
  const Index host_stride = layout.host.row_stride * size;
  const bool streams = piece.staged_bytes() >= least_streamed_piece && can_stream();
  // `next` is how far it is to what will be read after this run.
  const auto copy_run = [&](std::byte* host, std::byte* pinned, Index count, Index next) {
    std::byte* to = up ? pinned : host;
    const std::byte* from = up ? host : pinned;
    if (host_stride != size) {
      copy_strided(to, up ? size : host_stride, from, up ? host_stride : size, count, size);
    } else if (streams && count * size >= least_streamed_run) {
      stream(to, from, count * size, from + next);
    } else {
      std::memcpy(to, from, count * size);
    }
  };
  if (is_one_run(piece)) {
    std::byte* first =
        host_address(layout.host, layout.box.rows.begin + piece.positions.begin, piece.lines.begin);
    copy_run(first + elements.begin * size, staged + elements.begin * size, elements.size(),
             prefetch_distance);
  } else {
    const Structure referenced = without_unit_diagonal(layout.structure);
    for (Index index = elements.begin / length; index * length < elements.end; ++index) {
      const Index line = piece.lines.begin + index;
      const Index first_row = layout.first_row(line) + piece.positions.begin;
      const Range wanted = intersection(elements.shifted(-index * length), {0, length}).shifted(first_row);
      const Range rows =
          intersection(wanted, intersection(layout.box.rows, referenced.stored_rows({line, line + 1})));
      if (rows.empty()) continue;
      const bool jumps = up && rows.size() * size <= 8192;
      copy_run(host_address(layout.host, rows.begin, line),
               staged + (index * pitch + rows.begin - first_row) * size, rows.size(),
               jumps ? layout.host.col_stride * size : prefetch_distance);
    }
  }
  if (streams) finish_streaming();
}

}  // namespace offblas
