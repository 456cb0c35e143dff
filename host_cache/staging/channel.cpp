// Moving parcels along, and the ring's bookkeeping.
#include "host_cache/staging/channel.hpp"

#include <utility>

#include "driver/spin.hpp"

namespace offblas {
namespace {

Index aligned(Index bytes) { return round_up(bytes, 256); }
Index room_for(const Piece& piece) { return aligned(piece.staged_bytes()); }

}  // namespace

Channel::Channel(Driver& driver, CopyPool& copiers, Direction direction, Index ring_bytes)
    : driver_(driver), copiers_(copiers), direction_(direction), usual_bytes_(ring_bytes) {
  resize(ring_bytes);
}

void Channel::resize(Index bytes) {
  if (bytes == ring_bytes_) return;
  close_ring();
  ring_ = driver_.open_ring(bytes);
  ring_bytes_ = bytes;
}

void Channel::close_ring() noexcept {
  if (ring_bytes_ > 0) driver_.close_ring(ring_, std::exchange(ring_bytes_, 0));
}

void Channel::begin(QueueId queue, Index least_bytes) {
  resize(std::max(usual_bytes_, least_bytes));
  queue_ = queue;
  arrived_ = on_second_leg_ = on_first_leg_ = 0;
  ring_end_ = loose_end_ = bytes_sent_ = 0;
}

void Channel::send(Parcel parcel) {
  for (const Piece& piece : parcel) bytes_sent_ += piece.staged_bytes();
  transits_.emplace_back().pieces = std::move(parcel);
}

void Channel::send_each(const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) send({piece});
}

bool Channel::find_room(Transit& transit) {
  Index bytes = 0;
  for (const Piece& piece : transit.pieces) bytes += room_for(piece);
  if (bytes > ring_bytes_) throw std::logic_error("a parcel is larger than the ring");
  transit.start =
      ring_end_ % ring_bytes_ + bytes <= ring_bytes_ ? ring_end_ : round_up(ring_end_, ring_bytes_);
  if (transit.start + bytes - transits_.front().start > ring_bytes_) return false;
  ring_end_ = transit.start + bytes;
  return true;
}

void Channel::transfer(const Piece& piece, std::byte* staged) {
  const Index size = size_of(piece.layout->host.element);
  const Index pitch = piece.layout->pitch() * size;
  const Index offset =
      (piece.lines.begin - piece.layout->box.cols.begin) * pitch + piece.positions.begin * size;
  const Index lines = piece.has_whole_lines() ? 1 : piece.lines.size();
  driver_.send(
      Transfer{queue_, direction_, piece.buffer, staged, offset, piece.staged_bytes() / lines, lines, pitch});
  bytes_moved_ += piece.staged_bytes();
}

void Channel::await_queue() {
  const auto is_idle = [&, end = driver_.mark(queue_)] { return driver_.has_passed(end); };
  poll_until(is_idle, is_idle);
  loose_end_ = 0;
}

std::byte* Channel::take_loose_room(Index bytes) {
  if (loose_end_ + bytes > ring_bytes_) await_queue();
  return ring_ + std::exchange(loose_end_, loose_end_ + aligned(bytes));
}

const std::byte* Channel::request(BufferId buffer, Index offset, Index bytes) {
  std::byte* staged = take_loose_room(bytes);
  driver_.send(Transfer{queue_, direction_, buffer, staged, offset, bytes});
  return staged;
}

const std::byte* Channel::fetch(BufferId buffer, Index offset, Index bytes) {
  const std::byte* staged = request(buffer, offset, bytes);
  await_queue();
  return staged;
}

void Channel::put(BufferId buffer, Index offset, std::span<const std::byte> bytes) {
  std::byte* staged = take_loose_room(std::ssize(bytes));
  std::ranges::copy(bytes, staged);
  driver_.send(Transfer{queue_, direction_, buffer, staged, offset, std::ssize(bytes)});
  driver_.mark(queue_);
}

void Channel::start_leg(Transit& transit, bool is_copy) {
  std::byte* staged = ring_ + transit.start % ring_bytes_;
  for (const Piece& piece : transit.pieces) {
    if (is_copy) {
      copiers_.start(piece, staged, direction_, bytes_sent_, transit.copying);
    } else {
      transfer(piece, staged);
    }
    staged += room_for(piece);
  }
  if (!is_copy) transit.transfers = driver_.mark(queue_);
}

bool Channel::advance(size_t cleared) {
  const bool up = direction_ == Direction::up;
  const auto at = [&](size_t number) -> Transit& { return transits_[number - arrived_]; };
  const auto leg_is_over = [&](const Transit& transit) {
    return transit.copying == 0 && driver_.has_passed(transit.transfers);
  };
  const size_t before = arrived_ + on_second_leg_ + on_first_leg_;
  for (; arrived_ < on_second_leg_ && leg_is_over(at(arrived_)); ++arrived_) transits_.pop_front();
  for (; on_first_leg_ < sent() && find_room(at(on_first_leg_)); ++on_first_leg_)
    start_leg(at(on_first_leg_), up);
  for (; on_second_leg_ < std::min(on_first_leg_, cleared) && leg_is_over(at(on_second_leg_));
       ++on_second_leg_) {
    start_leg(at(on_second_leg_), !up);
  }
  return arrived_ + on_second_leg_ + on_first_leg_ != before;
}

void Channel::abandon() noexcept {
  for (const Transit& transit : transits_) CopyPool::wait_for(transit.copying);
  transits_.clear();
}

}  // namespace offblas
