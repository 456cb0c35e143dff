// Each piece is shared out in slices, so that a large transfer is filled as quickly as a small one.
#include "host_cache/copy_pool.hpp"

#include <sched.h>

#include <chrono>

namespace offblas {
namespace {

constexpr Index slice_bytes = 256 << 10;
constexpr Index most_inline_bytes = 64 << 10;

// Waking a thread takes longer than the gaps between the pieces of one call.
constexpr std::chrono::microseconds patience(500);

}  // namespace

int usable_processors() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0
             ? CPU_COUNT(&mask)
             : static_cast<int>(std::thread::hardware_concurrency());
}

CopyPool::CopyPool(int most_threads) {
  try {
    while (std::ssize(threads_) < std::min(most_threads, usable_processors() - 1))
      threads_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    // At the process's limit on threads, fewer will do.
  }
}

CopyPool::~CopyPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

void CopyPool::start(const Piece& piece, std::byte* staged, Direction direction, Countdown& countdown) {
  const Index total = piece.lines.size() * piece.positions.size();
  if (threads_.empty() || piece.staged_bytes() <= most_inline_bytes)
    return copy_staged(piece, staged, direction, {0, total});
  const Index each = slice_bytes / size_of(piece.layout->host.element);
  {
    const std::lock_guard lock(mutex_);
    for (Index first = 0; first < total; first += each) {
      (direction == Direction::up ? uploads_ : downloads_)
          .push_back({piece, staged, direction, {first, std::min(first + each, total)}, &countdown});
      ++countdown;
      ++waiting_;
    }
  }
  wake_.notify_all();
}

void CopyPool::work() {
  pthread_setname_np(pthread_self(), "offblas-copy");
  using Clock = std::chrono::steady_clock;
  for (auto give_up = Clock::now();;) {
    while (waiting_ == 0 && Clock::now() < give_up) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    if (waiting_ == 0 && Clock::now() < give_up) continue;
    wake_.wait(lock, [this] { return waiting_ > 0 || stopping_; });
    if (waiting_ == 0) return;
    auto& slices = uploads_.empty() ? downloads_ : uploads_;
    const Slice slice = slices.front();
    slices.pop_front();
    --waiting_;
    lock.unlock();
    copy_staged(slice.piece, slice.staged, slice.direction, slice.elements);
    --*slice.countdown;
    give_up = Clock::now() + patience;
  }
}

}  // namespace offblas
