// A matrix as a window on storage that somebody else owns.
#pragma once

#include <algorithm>
#include <limits>

#include "core/element.hpp"

namespace offblas {

constexpr Index divide_up(Index value, Index unit) { return (value + unit - 1) / unit; }
constexpr Index round_up(Index value, Index unit) { return divide_up(value, unit) * unit; }

// The indices from `begin` up to, and without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr Range shifted(Index by) const { return {begin + by, end + by}; }
  bool operator==(const Range&) const = default;
};

constexpr Range intersection(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

struct Box {
  Range rows;
  Range cols;

  constexpr bool empty() const { return rows.empty() || cols.empty(); }
  constexpr Index area() const { return empty() ? 0 : rows.size() * cols.size(); }
  bool operator==(const Box&) const = default;
};

constexpr Box transposed(Box box) { return {box.cols, box.rows}; }

constexpr Box intersection(Box a, Box b) {
  return {intersection(a.rows, b.rows), intersection(a.cols, b.cols)};
}

// The smallest box around both.
constexpr Box hull(Box a, Box b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {{std::min(a.rows.begin, b.rows.begin), std::max(a.rows.end, b.rows.end)},
          {std::min(a.cols.begin, b.cols.begin), std::max(a.cols.end, b.cols.end)}};
}

// What stands where nothing is stored: zero, or the element across the diagonal.
enum class Mirror : std::uint8_t { none, plain, conjugate };

// A unit diagonal is not read. Of a real one, the imaginary part is not read, and is written as zero.
enum class Diagonal : std::uint8_t { stored, unit, real };

// Element (i, j) is stored if -above <= i - j <= below: a triangle is a band with one side unbounded.
struct Structure {
  static constexpr Index unbounded = std::numeric_limits<Index>::max() / 8;

  Index below = unbounded;
  Index above = unbounded;
  Mirror mirror = Mirror::none;
  Diagonal diagonal = Diagonal::stored;

  constexpr Range stored_rows(Range cols) const { return {cols.begin - above, cols.end + below}; }
  constexpr Range stored_cols(Range rows) const { return {rows.begin - below, rows.end + above}; }

  // The smallest box around the stored elements of `box`.
  constexpr Box stored_part(Box box) const {
    return box.empty() ? box : intersection(box, {stored_rows(box.cols), stored_cols(box.rows)});
  }

  bool operator==(const Structure&) const = default;
};

// Element (i, j) lies at offset + i * row_stride + j * col_stride + growth * j * (j + 1) / 2, which covers
// general, band and packed matrices and vectors with any increment.
struct Storage {
  void* memory = nullptr;  // On the host. Storage on a device has `buffer` instead.
  Element element = Element::f32;
  Index offset = 0;
  Index row_stride = 1;
  Index col_stride = 0;
  Index growth = 0;

  // A batch sets its members side by side, `member_cols` columns each. They lie `member_stride` elements
  // apart, or, if `indirect`, wherever the array of pointers at `memory` says.
  Index member_cols = 0;
  Index member_stride = 0;
  bool indirect = false;

  // Its strides are such as no BLAS routine takes, and only general and triangular views may have it.
  bool is_irregular = false;

  BufferId buffer{};

  constexpr Index index(Index row, Index col) const {
    return offset + row * row_stride + col * col_stride + growth * col * (col + 1) / 2;
  }

  bool operator==(const Storage&) const = default;
};

// `structure` and `window` are in the coordinates of the storage, so a block knows where the diagonal is.
struct View {
  Storage storage;
  Structure structure;
  Box window;
  bool transposed = false;
  bool conjugated = false;

  // The reference skips the zeros of some operands, so that there 0 * Inf is 0, not NaN.
  bool skips_zeros = false;

  constexpr Element element() const { return storage.element; }
  constexpr Index rows() const { return (transposed ? window.cols : window.rows).size(); }
  constexpr Index cols() const { return (transposed ? window.rows : window.cols).size(); }
  constexpr Index bytes() const { return window.area() * size_of(element()); }
};

constexpr View column_major(void* memory, Element element, Index rows, Index cols, Index col_stride) {
  return {.storage = {.memory = memory, .element = element, .col_stride = col_stride},
          .window = {{0, rows}, {0, cols}}};
}

constexpr View column_major(BufferId buffer, Element element, Index rows, Index cols, Index col_stride) {
  View view = column_major(nullptr, element, rows, cols, col_stride);
  view.storage.buffer = buffer;
  return view;
}

constexpr View transposed(View view) {
  view.transposed = !view.transposed;
  return view;
}

constexpr View conjugated(View view) {
  view.conjugated = is_complex(view.element()) && !view.conjugated;
  return view;
}

constexpr View adjoint(const View& view) { return conjugated(transposed(view)); }

constexpr View skipping_zeros(View view, bool skips = true) {
  view.skips_zeros = skips;
  return view;
}

constexpr View block(View view, Range rows, Range cols) {
  const Box part = view.transposed ? Box{cols, rows} : Box{rows, cols};
  view.window = {part.rows.shifted(view.window.rows.begin), part.cols.shifted(view.window.cols.begin)};
  return view;
}

constexpr View rows_of(const View& view, Range rows) { return block(view, rows, {0, view.cols()}); }
constexpr View cols_of(const View& view, Range cols) { return block(view, {0, view.rows()}, cols); }

// The triangles of a view, about the diagonal of its storage.
constexpr View lower(View view) {
  (view.transposed ? view.structure.below : view.structure.above) = 0;
  return view;
}

constexpr View upper(const View& view) { return transposed(lower(transposed(view))); }

constexpr View unit(View triangle) {
  triangle.structure.diagonal = Diagonal::unit;
  return triangle;
}

// The identity, in the place of `view`.
constexpr View identity(View view) {
  view.structure = {0, 0, Mirror::none, Diagonal::unit};
  return view;
}

// These three give the symmetric counterpart for real elements.
constexpr View with_real_diagonal(View triangle) {
  if (is_complex(triangle.element())) triangle.structure.diagonal = Diagonal::real;
  return triangle;
}

constexpr View symmetric(View triangle) {
  triangle.structure.mirror = Mirror::plain;
  return triangle;
}

constexpr View hermitian(View triangle) {
  triangle.structure.mirror = Mirror::conjugate;
  return with_real_diagonal(triangle);
}

constexpr View without_mirror(View triangle) {
  triangle.structure.mirror = Mirror::none;
  return triangle;
}

// A lower triangle without its diagonal, if that is a unit one.
constexpr View written_part(View view) {
  if (view.structure.diagonal == Diagonal::unit)
    (view.transposed ? view.structure.below : view.structure.above) = -1;
  return view;
}

// Whether a triangular view has its zeros below the diagonal.
constexpr bool is_upper(const View& view) {
  return (view.transposed ? view.structure.above : view.structure.below) == 0;
}

// Whether every element of the window is stored, and means what it says.
constexpr bool is_dense(const View& view) {
  const Index lowest = view.window.rows.end - 1 - view.window.cols.begin;
  const Index highest = view.window.rows.begin - (view.window.cols.end - 1);
  const bool meets_diagonal = highest <= 0 && lowest >= 0;
  return lowest <= view.structure.below && -highest <= view.structure.above &&
         (view.structure.diagonal == Diagonal::stored || !meets_diagonal);
}

// The storage behind the view's stored elements, and behind its mirrored ones.
constexpr Box direct_box(const View& view) { return view.structure.stored_part(view.window); }

constexpr Box mirrored_box(const View& view) {
  return view.structure.mirror == Mirror::none ? Box{} : view.structure.stored_part(transposed(view.window));
}

// The smallest box around the elements that are not zero by structure, as block() takes it.
constexpr Box nonzero_block(const View& view) {
  const Box box = hull(direct_box(view), transposed(mirrored_box(view)));
  if (box.empty()) return {};
  const Box relative = {box.rows.shifted(-view.window.rows.begin), box.cols.shifted(-view.window.cols.begin)};
  return view.transposed ? transposed(relative) : relative;
}

// The same elements, taken straight from storage if all of them come from across the diagonal.
constexpr View unmirrored(View view) {
  if (view.structure.mirror == Mirror::none || !direct_box(view).empty()) return view;
  view.window = transposed(view.window);
  return transposed(view.structure.mirror == Mirror::conjugate ? conjugated(view) : view);
}

}  // namespace offblas
