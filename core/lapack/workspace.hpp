// Device memory for the matrices that an algorithm needs for a while.
#pragma once

#include <stdexcept>

#include "core/view.hpp"

namespace offblas {

// What is taken from a copy is free again once the copy has gone.
class Workspace {
 public:
  Workspace(BufferId buffer, Index bytes, Element element)
      : buffer_(buffer), bytes_(bytes), element_(element) {}

  // One with no memory and no bound, which finds out what is needed.
  explicit Workspace(Element element) : Workspace(BufferId::none, INT64_MAX, element) {}

  View take(Index rows, Index cols) { return take(rows, cols, element_); }
  View take_real(Index rows, Index cols) { return take(rows, cols, real_part_of(element_)); }
  View take_integers(Index count) { return take(count, 1, Element::i32); }
  Index used_bytes() const { return used_bytes_; }

 private:
  static constexpr Index alignment = 16;  // In elements.

  View take(Index rows, Index cols, Element element) {
    View view = column_major(buffer_, element, rows, cols, round_up(rows, alignment));
    view.storage.offset = used_bytes_ / size_of(element);
    used_bytes_ += round_up(view.storage.col_stride * cols * size_of(element), alignment * size_of(element_));
    if (used_bytes_ > bytes_) throw std::logic_error("an algorithm takes more workspace than it asked for");
    return view;
  }

  BufferId buffer_;
  Index bytes_;
  Element element_;
  Index used_bytes_ = 0;
};

inline Index matrix_bytes(Element element, Index rows, Index cols) {
  Workspace measure(element);
  measure.take(rows, cols);
  return measure.used_bytes();
}

}  // namespace offblas
