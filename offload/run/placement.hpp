// Where the operands of a call lie on the device: in replicas that are there already, or in fresh images.
#pragma once

#include "core/queue.hpp"
#include "host_cache/resident/residents.hpp"
#include "offload/run/residency.hpp"

namespace offblas {

struct Operand {
  View view;
  Access access;
};

std::vector<Operand> operands_of(const auto& op) {
  std::vector<Operand> operands;
  for_each_operand(op, [&](const View& view, Access access) { operands.push_back({view, access}); });
  return operands;
}

// The images that operands need. Inputs that are the same storage share one, and an input that is read first
// shares a buffer with the largest output.
struct Footprint {
  explicit Footprint(const std::vector<Operand>& operands);

  // What the images take of the pool, or nothing if one is larger than `buffer_bytes`.
  std::optional<Index> bytes(Index buffer_bytes) const;

  // What each buffer takes, by the first layout in it, for the operands that `needs_image` accepts.
  std::vector<Index> allotments(const std::function<bool(size_t)>& needs_image) const;

  std::vector<ImageLayout> layouts;
  std::vector<size_t> buffer_of_layout;
  std::vector<size_t> layout_of_operand;
};

// Operands are numbered in the order of for_each_operand, and the views given are parts of them.
class Placement {
 public:
  // No buffer is larger than `buffer_bytes`, and `extra_bytes` of the pool are left free. Images are taken
  // over from `before`, whose own must be as host memory is.
  Placement(std::vector<Operand> operands, const Residency& residency, BufferPool& pool, Residents& residents,
            Channel& down, Index buffer_bytes, Index extra_bytes, std::unique_ptr<Placement> before);

  // Packed replicas are laid out in full. Their uploads must come before it.
  void unpack(Queue& queue) const;

  View on_device(size_t operand, const View& view) const;

  // As Image has them. A replica's uploads come from Residents.
  std::vector<Piece> claim(size_t operand, const View& view, Index chunk_bytes);
  Piece piece_of(size_t operand, const View& view) const { return image(operand).piece_of(view); }

  void drop_outputs();

 private:
  void take_images(Placement& before);
  bool needs_image(size_t operand) const;
  std::vector<Index> allotments() const;
  Index image_bytes() const;
  const Image& image(size_t operand) const { return images_.at(footprint_.layout_of_operand[operand]); }

  std::vector<Operand> operands_;
  Footprint footprint_;
  std::vector<const Replica*> replicas_;
  std::vector<BufferPool::Lease> buffers_;
  std::map<size_t, Image> images_;  // By layout.
};

}  // namespace offblas
