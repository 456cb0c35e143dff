// Moving parcels along, and the ring's bookkeeping.
#include "host_cache/staging/channel.hpp"

#include <utility>

namespace offblas {
namespace {

Index room_for(const Piece& piece) { return round_up(piece.staged_bytes(), 256); }

}  // namespace

Channel::Channel(const Device& device, CopyPool& copiers, Direction direction, Index ring_bytes)
    : copiers_(copiers),
      direction_(direction),
      usual_bytes_(ring_bytes),
      own_queue_(device.context(), device.info().handle) {
  resize(ring_bytes);
}

// Mapped once and used as plain host memory, this is what drivers transfer from at full speed.
void Channel::resize(Index bytes) {
  if (bytes == ring_bytes_) return;
  close();
  ring_bytes_ = 0;
  ring_buffer_ = cl::Buffer(own_queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, bytes);
  ring_ = static_cast<std::byte*>(
      own_queue_.enqueueMapBuffer(ring_buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes));
  ring_bytes_ = bytes;
}

void Channel::close() noexcept {
  if (ring_buffer_() == nullptr) return;
  clEnqueueUnmapMemObject(own_queue_(), ring_buffer_(), ring_, 0, nullptr, nullptr);
  clFinish(own_queue_());
  clReleaseMemObject(std::exchange(ring_buffer_(), nullptr));
}

void Channel::begin(const cl::CommandQueue* queue, Index least_bytes) {
  resize(std::max(usual_bytes_, least_bytes));
  queue_ = queue != nullptr ? queue : &own_queue_;
  arrived_ = on_second_leg_ = on_first_leg_ = 0;
  ring_end_ = bytes_sent_ = 0;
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

cl::Event Channel::transfer(const Piece& piece, std::byte* staged) {
  const bool up = direction_ == Direction::up;
  const cl::Buffer buffer(piece.buffer, true);
  const size_t size = size_of(piece.layout->host.element);
  const size_t pitch = piece.layout->pitch() * size;
  const std::array<size_t, 3> origin{
      piece.positions.begin * size, static_cast<size_t>(piece.lines.begin - piece.layout->box.cols.begin), 0};
  const std::array<size_t, 3> region{piece.positions.size() * size, static_cast<size_t>(piece.lines.size()),
                                     1};
  const size_t offset = origin[1] * pitch + origin[0];
  const bool contiguous = piece.has_whole_lines() || piece.lines.size() == 1;
  cl::Event event;
  if (contiguous && up) {
    queue_->enqueueWriteBuffer(buffer, CL_FALSE, offset, piece.staged_bytes(), staged, nullptr, &event);
  } else if (contiguous) {
    queue_->enqueueReadBuffer(buffer, CL_FALSE, offset, piece.staged_bytes(), staged, nullptr, &event);
  } else if (up) {
    queue_->enqueueWriteBufferRect(buffer, CL_FALSE, origin, {}, region, pitch, 0, region[0], 0, staged,
                                   nullptr, &event);
  } else {
    queue_->enqueueReadBufferRect(buffer, CL_FALSE, origin, {}, region, pitch, 0, region[0], 0, staged,
                                  nullptr, &event);
  }
  bytes_moved_ += piece.staged_bytes();
  return event;
}

void Channel::start_leg(Transit& transit, bool is_copy) {
  std::byte* staged = ring_ + transit.start % ring_bytes_;
  for (const Piece& piece : transit.pieces) {
    if (is_copy) {
      copiers_.start(piece, staged, direction_, bytes_sent_, transit.copying);
    } else {
      transit.transfers.push_back(transfer(piece, staged));
    }
    staged += room_for(piece);
  }
  if (!is_copy) queue_->flush();
}

bool Channel::advance(size_t cleared) {
  const bool up = direction_ == Direction::up;
  const auto at = [&](size_t number) -> Transit& { return transits_[number - arrived_]; };
  const auto leg_is_over = [](Transit& transit) {
    if (transit.copying > 0 || !have_finished(transit.transfers)) return false;
    transit.transfers.clear();
    return true;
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

bool Channel::abandon() noexcept {
  for (const Transit& transit : transits_) CopyPool::wait_for(transit.copying);
  const bool is_idle = clFinish((*queue_)()) == CL_SUCCESS;
  transits_.clear();
  return is_idle;
}

}  // namespace offblas
