// From BLAS's pointers, sizes and options to views, checking leading dimensions on the way.
#pragma once

#include "netlib_api/decode.hpp"

namespace offblas {

// Row-major storage is column-major storage of the transpose.
constexpr View laid_out(Layout layout, const View& storage) {
  return layout == Layout::row_major ? transposed(storage) : storage;
}

constexpr bool stores_upper(Layout layout, Uplo uplo) {
  return (uplo == Uplo::upper) == (layout == Layout::column_major);
}

template <class T>
constexpr View unchecked_matrix(const T* data, Index rows, Index cols, Index leading) {
  return column_major(const_cast<T*>(data), element_of<T>, rows, cols, leading);
}

// A column. With a negative increment, its first element lies last.
template <class T>
constexpr View vector(const T* data, Index size, Index increment) {
  View view = unchecked_matrix(data, std::max(size, Index{0}), 1, 0);
  view.storage.row_stride = increment;
  view.storage.offset = increment < 0 ? (1 - size) * increment : 0;
  return view;
}

// Level 1 reads nothing but the length of an empty vector.
using Increment = Lazy<Index>;

template <class T>
View vector(const T* data, Index size, Increment increment) {
  return vector(data, size, size > 0 ? *increment : 1);
}

// Some routines do nothing unless the increment is positive.
template <class T>
View forward_vector(const T* data, Index size, Increment increment) {
  return vector(data, size > 0 && *increment > 0 ? size : 0, increment);
}

template <class T>
constexpr View matrix(Layout layout, const T* data, Index rows, Index cols, Leading leading) {
  if (layout == Layout::row_major) std::swap(rows, cols);
  leading.require(leading.value >= std::max(rows, Index{1}));
  return laid_out(layout, unchecked_matrix(data, rows, cols, leading.value));
}

template <class T>
constexpr View band(Layout layout, const T* data, Index rows, Index cols, Index below, Index above,
                    Leading leading) {
  if (layout == Layout::row_major) {
    std::swap(rows, cols);
    std::swap(below, above);
  }
  leading.require(leading.value > below + above);
  View view = unchecked_matrix(data, rows, cols, leading.value - 1);
  view.storage.offset = above;
  view.structure = {below, above};
  return laid_out(layout, view);
}

// One triangle of a square matrix, in each of the three kinds of storage.
constexpr View triangle(Uplo uplo, const View& square) {
  return uplo == Uplo::upper ? upper(square) : lower(square);
}

template <class T>
constexpr View triangle(Layout layout, Uplo uplo, const T* data, Index size, Leading leading) {
  return triangle(uplo, matrix(layout, data, size, size, leading));
}

template <class T>
constexpr View band_triangle(Layout layout, Uplo uplo, const T* data, Index size, Index width,
                             Leading leading) {
  return band(layout, data, size, size, uplo == Uplo::lower ? width : 0, uplo == Uplo::upper ? width : 0,
              leading);
}

template <class T>
constexpr View packed_triangle(Layout layout, Uplo uplo, const T* data, Index size) {
  const bool grows = stores_upper(layout, uplo);
  View view = unchecked_matrix(data, size, size, grows ? 0 : size);
  view.storage.growth = grows ? 1 : -1;
  return triangle(uplo, laid_out(layout, view));
}

constexpr View with_diagonal(Diag diag, const View& triangle) {
  return diag == Diag::unit ? unit(triangle) : triangle;
}

constexpr View applied(Trans trans, const View& view) {
  return trans == Trans::none ? view : trans == Trans::transpose ? transposed(view) : adjoint(view);
}

// op(A), given the shape that it is to have.
template <class T>
constexpr View operand(Layout layout, Trans trans, const T* data, Index rows, Index cols, Leading leading) {
  if (trans != Trans::none) std::swap(rows, cols);
  return applied(trans, matrix(layout, data, rows, cols, leading));
}

}  // namespace offblas
