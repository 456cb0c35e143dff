// The device's copy of a stretch of host memory, byte for byte. Any view that lies within it can be used as
// it is, whatever its shape, strides or routine.
#pragma once

#include "host_cache/resident/claims.hpp"
#include "host_cache/staging/channel.hpp"

namespace offblas {

class Replica {
 public:
  Replica(Range bytes, BufferPool& pool);

  Range bytes() const { return bytes_; }
  Index device_bytes() const { return lease_->buffer.bytes(); }

  // The view must lie within bytes(), a whole number of its elements from their start.
  View on_device(View view) const;

  void mark_for_upload(Range part);

  // Takes its samples of a part that is to be uploaded, from the operand's bytes; or forgets them.
  void sample(Range part, const Pattern& operand);
  void forget_samples(Range part) { sample(part, {}); }

  // What has been marked since the last call, in pieces of at most `chunk_bytes`.
  std::vector<Piece> take_uploads(Index chunk_bytes);

  // Addresses within `part` at which host memory is not what was uploaded: by the samples, or by reading all
  // of the operand's bytes back. What is marked for upload does not count.
  std::vector<Index> sampled_differences(Range part, const Pattern& operand) const;
  std::vector<Index> all_differences(Range part, const Pattern& operand, Channel& down) const;

 private:
  struct Sample {
    Index address;  // It is taken at or after this, on the same page.
    Range word{};
    std::uint64_t value = 0;
  };

  Range bytes_;
  ImageLayout layout_;  // One line of 16-bit elements.
  BufferPool::Lease lease_;
  std::vector<Sample> samples_;
  std::vector<Range> uploads_;
};

}  // namespace offblas
