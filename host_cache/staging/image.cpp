// Laying out images, and cutting them up so that each element crosses the link once.
#include "host_cache/staging/image.hpp"

namespace offblas {
namespace {

// A vector with increment 0 has one element, however long it is.
Box collapsed(const Storage& storage, Box box) {
  if (storage.row_stride == 0 && !box.empty()) box.rows = {0, 1};
  return box;
}

Box storage_box(const View& view) {
  return collapsed(view.storage, hull(direct_box(view), mirrored_box(view)));
}

// What is left of the boxes outside `hole`.
std::vector<Box> without(const std::vector<Box>& boxes, Box hole) {
  std::vector<Box> rest;
  for (const Box& box : boxes) {
    const Box common = intersection(box, hole);
    if (common.empty()) {
      rest.push_back(box);
      continue;
    }
    rest.insert(rest.end(), {{box.rows, {box.cols.begin, common.cols.begin}},
                             {{box.rows.begin, common.rows.begin}, common.cols},
                             {{common.rows.end, box.rows.end}, common.cols},
                             {box.rows, {common.cols.end, box.cols.end}}});
  }
  std::erase_if(rest, [](const Box& box) { return box.empty(); });
  return rest;
}

}  // namespace

ImageLayout::ImageLayout(const View& view)
    : host(view.storage), structure(view.structure), box(storage_box(view)) {}

bool ImageLayout::absorb(const View& view) {
  const Box other = storage_box(view);
  if (view.storage != host || view.structure != structure ||
      hull(box, other).area() >= box.area() + other.area()) {
    return false;
  }
  box = hull(box, other);
  return true;
}

Index ImageLayout::pitch() const {
  const Index size = size_of(host.element);
  const Index line_bytes = line_length() * size;
  // Aligned lines let kernels load vectors; padding a short line would cost more on the link.
  return line_bytes < 256 ? line_length() : round_up(line_bytes, line_bytes < 2048 ? 64 : 128) / size;
}

View ImageLayout::on_device(View view, BufferId buffer) const {
  view.storage = {.element = host.element,
                  .offset = -first_row(0) - box.cols.begin * pitch(),
                  .row_stride = host.row_stride == 0 ? 0 : 1,
                  .col_stride = skewed() ? pitch() - 1 : pitch(),
                  .member_cols = host.member_cols,
                  .member_stride = host.member_cols * pitch(),
                  .buffer = buffer};
  return view;
}

void Image::cut(Box box, Index chunk_bytes, std::vector<Piece>& pieces) const {
  const Index chunk = chunk_bytes / size_of(layout_.host.element);
  const bool skewed = layout_.skewed();
  Index lines_each = std::max(Index{1}, chunk / (skewed ? layout_.pitch() : box.rows.size()));
  // A piece is a rectangle, so narrow ones are needed to leave out the other triangle.
  if (!skewed && !is_dense({layout_.host, layout_.structure, box})) {
    lines_each = std::min(lines_each, std::max(Index{64}, box.rows.size() / 16));
  }
  for (Index line = box.cols.begin; line < box.cols.end; line += lines_each) {
    const Range lines{line, std::min(line + lines_each, box.cols.end)};
    const Range positions =
        skewed
            ? Range{0, layout_.line_length()}
            : intersection(box.rows, layout_.structure.stored_rows(lines)).shifted(-layout_.box.rows.begin);
    for (Index first = positions.begin; first < positions.end; first += chunk) {
      pieces.push_back({&layout_, buffer_, lines, {first, std::min(first + chunk, positions.end)}});
    }
  }
}

std::vector<Piece> Image::claim(const View& view, Index chunk_bytes) {
  std::vector<Piece> pieces;
  for (Box wanted : {direct_box(view), mirrored_box(view)}) {
    if (wanted.empty()) continue;
    wanted = collapsed(view.storage, wanted);
    if (layout_.skewed()) wanted.rows = layout_.box.rows;  // Skewed lines go whole.
    std::vector<Box> missing{wanted};
    for (const Box& present : claimed_) missing = without(missing, present);
    for (const Box& box : missing) cut(box, chunk_bytes, pieces);
    if (!missing.empty()) claimed_.push_back(wanted);
  }
  return pieces;
}

Piece Image::piece_of(const View& view) const {
  const Box box = storage_box(view);
  return {&layout_, buffer_, box.cols, box.rows.shifted(-layout_.box.rows.begin)};
}

}  // namespace offblas
