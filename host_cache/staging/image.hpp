// The device's copy of some host storage, and the pieces in which it crosses the link.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "host_cache/buffer_pool.hpp"

namespace offblas {

// Each column of `box` is a line of the device buffer, contiguous whatever the host's strides. Packed
// triangles are laid out in full. A narrow band is skewed, so that a line holds only the band.
struct ImageLayout {
  explicit ImageLayout(const View& view);
  bool operator==(const ImageLayout&) const = default;

  // Takes in another view of the same storage, if that saves memory.
  bool absorb(const View& view);

  bool skewed() const { return structure.below + structure.above + 1 < box.rows.size(); }
  Index line_length() const { return skewed() ? structure.below + structure.above + 1 : box.rows.size(); }
  Index pitch() const;
  Index bytes() const { return pitch() * box.cols.size() * size_of(host.element); }

  // The row that position 0 of a line stands for.
  Index first_row(Index line) const { return skewed() ? line - structure.above : box.rows.begin; }

  // The same view, of a buffer with this layout.
  View on_device(View view, BufferId buffer) const;

  Storage host;
  Structure structure;
  Box box;
};

// A rectangle of an image. Only its stored elements are read from host memory, or written to it.
struct Piece {
  const ImageLayout* layout;
  BufferId buffer;
  Range lines;
  Range positions;

  // Whole lines are staged with their padding, which makes the transfer one plain copy.
  bool has_whole_lines() const { return positions.size() == layout->line_length(); }
  Index staged_pitch() const { return has_whole_lines() ? layout->pitch() : positions.size(); }
  Index staged_bytes() const { return staged_pitch() * lines.size() * size_of(layout->host.element); }
};

class Image {
 public:
  Image(const ImageLayout& layout, BufferId buffer) : layout_(layout), buffer_(buffer) {}

  View on_device(const View& view) const { return layout_.on_device(view, buffer_); }

  // What `view` needs and has not been claimed before, in pieces of at most `chunk_bytes`.
  std::vector<Piece> claim(const View& view, Index chunk_bytes);

  // The piece that holds an output view.
  Piece piece_of(const View& view) const;

 private:
  void cut(Box box, Index chunk_bytes, std::vector<Piece>& pieces) const;

  ImageLayout layout_;
  BufferId buffer_;
  std::vector<Box> claimed_;
};

}  // namespace offblas
