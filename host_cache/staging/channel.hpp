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

  // The next three take at most usual_bytes() of a buffer, past the copiers, while no parcel is on its way.
  // This one does not wait: the bytes are there after the next fetch, if the ring has room for both.
  const std::byte* request(BufferId buffer, Index offset, Index bytes);

  // Waits for the bytes, and for all that came before on the queue. They last until the next request.
  const std::byte* fetch(BufferId buffer, Index offset, Index bytes);

  // On the way up. It waits only for room, so something else must wait for the queue before the next begin().
  void put(BufferId buffer, Index offset, std::span<const std::byte> bytes);

  // For all that is on it, kernels too.
  void await_queue();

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
  std::byte* take_loose_room(Index bytes);
  void transfer(const Piece& piece, std::byte* staged);

  Driver& driver_;
  CopyPool& copiers_;
  Direction direction_;
  Index usual_bytes_;
  Index ring_bytes_ = 0;
  QueueId queue_{};
  std::byte* ring_ = nullptr;
  Index ring_end_ = 0;
  Index loose_end_ = 0;  // Of the transfers that are in no parcel.
  std::deque<Transit> transits_;
  size_t arrived_ = 0;
  size_t on_second_leg_ = 0;
  size_t on_first_leg_ = 0;
  Index bytes_sent_ = 0;  // Since begin().
  Index bytes_moved_ = 0;
};

}  // namespace offblas
