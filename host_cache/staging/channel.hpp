// One direction of the link: parcels pass through a ring of pinned memory, in order.
#pragma once

#include "core/device.hpp"
#include "host_cache/staging/copy_pool.hpp"

namespace offblas {

// Pieces that travel together. On the way down, host memory gets all of them or none.
using Parcel = std::vector<Piece>;

// Nothing here waits: advance() does what can be done now, and throws if the device has failed.
class Channel {
 public:
  Channel(const Device& device, CopyPool& copiers, Direction direction, Index ring_bytes);
  ~Channel() { close(); }

  // Gives back the ring. Nothing may be sent afterwards.
  void close() noexcept;

  Index usual_bytes() const { return usual_bytes_; }
  Index bytes_moved() const { return bytes_moved_; }

  // Starts counting parcels afresh. They use `queue` if one is given, and otherwise the channel's own.
  // Until the next time, the ring is larger than usual if `least_bytes` is.
  void begin(const cl::CommandQueue* queue, Index least_bytes = 0);

  void send(Parcel parcel);
  void send_each(const std::vector<Piece>& pieces);

  // Only the first `cleared` parcels may go on to their second leg. Returns whether anything happened.
  bool advance(size_t cleared = SIZE_MAX);

  // On the way up, the first leg is the copy and the second the transfer; on the way down, the reverse.
  // Once its second leg has begun, a parcel on its way down is committed: only the host has work left.
  size_t sent() const { return arrived_ + transits_.size(); }
  size_t on_second_leg() const { return on_second_leg_; }
  size_t arrived() const { return arrived_; }

  // After a failure: waits until nothing touches host memory, and drops what has not arrived.
  // Returns whether the queue is known to be idle.
  bool abandon() noexcept;

 private:
  struct Transit {
    Parcel pieces;
    Index start = 0;  // In the ring, counted without wrapping.
    CopyPool::Countdown copying = 0;
    Events transfers;
  };

  void resize(Index bytes);
  bool find_room(Transit& transit);
  void start_leg(Transit& transit, bool is_copy);
  cl::Event transfer(const Piece& piece, std::byte* staged);

  CopyPool& copiers_;
  Direction direction_;
  Index usual_bytes_;
  Index ring_bytes_ = 0;
  cl::CommandQueue own_queue_;
  const cl::CommandQueue* queue_ = &own_queue_;
  cl::Buffer ring_buffer_;
  std::byte* ring_ = nullptr;
  Index ring_end_ = 0;
  std::deque<Transit> transits_;
  size_t arrived_ = 0;
  size_t on_second_leg_ = 0;
  size_t on_first_leg_ = 0;
  Index bytes_sent_ = 0;  // Since begin().
  Index bytes_moved_ = 0;
};

}  // namespace offblas
