// The host's copy of a small matrix on the device, for the steps that an algorithm takes there.
#pragma once

#include "core/lapack/algorithm.hpp"
#include "core/untyped.hpp"

namespace offblas {

class HostMatrix {
 public:
  // It starts as zeros. `view` is a dense matrix or a vector, with whole columns.
  explicit HostMatrix(const View& view)
      : view_(view), size_(size_of(view.element())), bytes_(place(view.rows(), view.cols())) {}

  // One that stays on the host.
  HostMatrix(Element element, Index rows, Index cols)
      : HostMatrix(column_major(nullptr, element, rows, cols, rows)) {}

  Element element() const { return view_.element(); }
  std::byte* at(Index row, Index col) { return &bytes_[place(row, col)]; }
  Complex64 value(Index row, Index col = 0) const { return load(&bytes_[place(row, col)], view_.element()); }
  double get(Index row, Index col = 0) const { return value(row, col).real(); }
  void set(Index row, Index col, Complex64 value) { store(&bytes_[place(row, col)], view_.element(), value); }

  // Its real parts.
  std::vector<double> column(Index col, Index rows) const {
    std::vector<double> values(rows);
    for (Index row = 0; row < rows; ++row) values[row] = get(row, col);
    return values;
  }

  template <class T>
  HostMatrix& set_column(Index col, const std::vector<T>& values) {
    for (Index row = 0; row < std::ssize(values); ++row) set(row, col, static_cast<double>(values[row]));
    return *this;
  }

  void scale_column(Index col, Index rows, Complex64 factor) {
    for (Index row = 0; row < rows; ++row) set(row, col, factor * value(row, col));
  }

  // Whatever is not finite has come from the input, or from an overflow that LAPACK has its own ways with.
  HostMatrix& download(Host& host) {
    host.fetch(view_.storage.buffer, offset(), std::span(bytes_).first(used_bytes()));
    for (Index col = 0; col < view_.cols(); ++col) {
      for (Index row = 0; row < view_.rows(); ++row) {
        if (!std::isfinite(get(row, col)) || !std::isfinite(value(row, col).imag())) throw Declined();
      }
    }
    return *this;
  }

  void upload(Host& host) const {
    host.put(view_.storage.buffer, offset(), std::span(bytes_).first(used_bytes()));
  }

 private:
  Index place(Index row, Index col) const { return (row + col * view_.storage.col_stride) * size_; }
  Index used_bytes() const { return place(view_.rows(), view_.cols() - 1); }
  Index offset() const {
    return view_.storage.index(view_.window.rows.begin, view_.window.cols.begin) * size_;
  }

  View view_;
  Index size_;

  // With a column to spare, since it may go to the program's LAPACK: some releases of OpenBLAS read one
  // element past the end of a row.
  std::vector<std::byte> bytes_;
};

// A column with any stride, by way of a dense one that is no shorter.
inline std::vector<Complex64> fetch_list(Queue& queue, Host& host, const View& list, const View& room) {
  const View dense = rows_of(room, {0, list.rows()});
  assign(queue, dense, list);
  HostMatrix copy(dense);
  copy.download(host);
  std::vector<Complex64> values(list.rows());
  for (Index row = 0; row < list.rows(); ++row) values[row] = copy.value(row);
  return values;
}

// Makes `values`, times two to the `exponent`, the result that `list` is to hold.
inline void keep_values(Host& host, const View& list, std::vector<double> values, int exponent) {
  if (values.empty()) return;
  for (double& value : values) value = std::ldexp(value, exponent);
  const View some = rows_of(list, {0, std::ssize(values)});
  HostMatrix(some).set_column(0, values).upload(host);
  host.keep(some);
}

// In a rehearsal they count from 1, as pivots do that move nothing.
inline std::vector<Index> fetch_integers(Host& host, const View& list) {
  HostMatrix copy(list);
  for (Index row = 0; row < list.rows(); ++row) copy.set(row, 0, static_cast<double>(row + 1));
  const std::vector<double> values = copy.download(host).column(0, list.rows());
  return {values.begin(), values.end()};
}

inline void keep_integers(Host& host, const View& list, const std::vector<Index>& values) {
  HostMatrix(list).set_column(0, values).upload(host);
  host.keep(list);
}

}  // namespace offblas
