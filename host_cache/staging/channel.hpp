// One direction of the link: parcels pass through a ring of pinned memory, in order.
#pragma once

#include <deque>
#include <span>

#include "driver/driver.hpp"
#include "host_cache/staging/copy_pool.hpp"

namespace offblas {

// Pieces that travel together. On the way down, host memory gets all of them or none.
using Parcel = std::vector<Piece>;

// advance() never waits: it does what can be done now, and throws if the device has failed.
class Channel {
 public:
  Channel(Driver& driver, CopyPool& copiers, Direction direction, Index ring_bytes);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close_ring(); }

  Index usual_bytes() const { return usual_bytes_; }
  Index bytes_sent() const { return bytes_sent_; }
  Index bytes_moved() const { return bytes_moved_; }

  // Starts counting parcels afresh. Until the next time, the ring is larger than usual if `least_bytes` is.
  void begin(QueueId queue, Index least_bytes = 0);

  void send(Parcel parcel);
  void send_each(const std::vector<Piece>& pieces);

  // Only the first `cleared` parcels may go on to their second leg. Returns whether anything happened.
  bool advance(size_t cleared = SIZE_MAX);

  // On the way up, the first leg is the copy and the second the transfer; on the way down, the reverse.
  // Once its second leg has begun, a parcel on its way down is committed: only the host has work left.
  size_t sent() const { return arrived_ + transits_.size(); }
  size_t on_second_leg() const { return on_second_leg_; }
  size_t arrived() const { return arrived_; }

  // While no parcel is on its way down: waits for at most usual_bytes() of a buffer, which last until the
  // next.
  const std::byte* fetch(BufferId buffer, Index offset, Index bytes);

  // The same on the way up.
  void put(BufferId buffer, Index offset, std::span<const std::byte> bytes);

  // After a failure: waits until nothing touches host memory, and drops what has not arrived.
  void abandon() noexcept;

 private:
  struct Transit {
    Parcel pieces;
    Index start = 0;  // In the ring, counted without wrapping.
    CopyPool::Countdown copying = 0;
    Mark transfers;
  };

  void resize(Index bytes);
  void close_ring() noexcept;
  bool find_room(Transit& transit);
  void start_leg(Transit& transit, bool is_copy);
  void transfer_now(BufferId buffer, Index offset, Index bytes);
  void transfer(const Piece& piece, std::byte* staged);

  Driver& driver_;
  CopyPool& copiers_;
  Direction direction_;
  Index usual_bytes_;
  Index ring_bytes_ = 0;
  QueueId queue_{};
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
