// Each piece is shared out in slices, so that a large transfer is filled as quickly as a small one.
#include "host_cache/staging/copy_pool.hpp"

#include <pthread.h>

#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr Index slice_bytes = 256 << 10;
constexpr Index most_inline_bytes = 64 << 10;

// Waking a thread takes longer than the gaps between the pieces of one call.
constexpr std::chrono::microseconds wait_for_a_slice(500);

}  // namespace

// Less than two slices would keep one thread busy, and wake them all.
CopyPool::CopyPool(int most_threads, Index chunk_bytes)
    : least_shared_bytes_(std::min(2 * slice_bytes, chunk_bytes)), most_threads_(most_threads) {}

CopyPool::~CopyPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
  wake_.wait(lock, [this] { return threads_ == 0; });
}

bool CopyPool::post(const Slice& whole, Index each) {
  std::unique_lock lock(mutex_);
  Slices& slices = whole.direction == Direction::up ? uploads_ : downloads_;
  const Index count = divide_up(whole.elements.size(), each);
  try {
    for (; threads_ < most_threads_; ++threads_) starter_.start<&CopyPool::work>(*this);
  } catch (const std::exception&) {
    // At the process's limit on threads, fewer will do.
  }
  try {
    slices.all.erase(slices.all.begin(),
                     slices.all.begin() + static_cast<Index>(std::exchange(slices.taken, 0)));
    slices.all.reserve(slices.all.size() + count);
  } catch (const std::bad_alloc&) {
    return false;
  }
  if (threads_ == 0) return false;
  for (Index first = whole.elements.begin; first < whole.elements.end; first += each)
    slices.all.emplace_back(whole).elements = {first, std::min(first + each, whole.elements.end)};
  *whole.countdown += count;
  waiting_ += count;
  const bool needs_more = awake_ < most_awake();
  lock.unlock();
  if (needs_more) wake_.notify_all();
  return true;
}

// It cannot fail: part of a parcel may be in host memory already, so the rest has to follow.
void CopyPool::start(const Piece& piece, std::byte* staged, Direction direction, Index bytes_in_all,
                     Countdown& countdown) {
  const Range all{0, piece.lines.size() * piece.positions.size()};
  const bool is_shared =
      most_threads_ > 0 && piece.staged_bytes() > most_inline_bytes && bytes_in_all >= least_shared_bytes_;
  if (!is_shared ||
      !post({piece, staged, direction, all, &countdown}, slice_bytes / size_of(piece.layout->host.element)))
    copy_staged(piece, staged, direction, all);
}

void CopyPool::share(Index count, const std::function<void(Index)>& work) {
  Countdown countdown = 0;
  const bool is_shared = count > 1 && post({{}, nullptr, Direction::up, {1, count}, &countdown, &work}, 1);
  for (Index number = 0; number < (is_shared ? 1 : count); ++number) work(number);
  wait_for(countdown);
}

void CopyPool::wait_for(const Countdown& countdown) {
  const auto done = [&] { return countdown == 0; };
  poll_until(done, done);
}

void CopyPool::do_a_slice(std::unique_lock<std::mutex>& lock) {
  Slices& slices = uploads_.empty() ? downloads_ : uploads_;
  const Slice slice = slices.all[slices.taken++];
  --waiting_;
  lock.unlock();
  if (slice.other_work != nullptr) {
    (*slice.other_work)(slice.elements.begin);
  } else {
    copy_staged(slice.piece, slice.staged, slice.direction, slice.elements);
  }
  --*slice.countdown;
  lock.lock();
}

bool CopyPool::spin_for_a_slice(std::unique_lock<std::mutex>& lock) {
  while (waiting_ == 0) {
    lock.unlock();
    const bool called = spin_until([this] { return waiting_ > 0; }, wait_for_a_slice);
    lock.lock();
    if (!called) break;
  }
  return waiting_ > 0;
}

void CopyPool::work() {
  pthread_setname_np(pthread_self(), "offblas-copy");
  std::unique_lock lock(mutex_);
  const auto is_wanted = [this] { return waiting_ > 0 ? awake_ < most_awake() : stopping_; };
  while (wake_.wait_for(lock, idle_life_of_a_thread, is_wanted) && waiting_ > 0) {
    for (++awake_; awake_ <= most_awake() && spin_for_a_slice(lock);) do_a_slice(lock);
    --awake_;
  }
  --threads_;
  if (stopping_) wake_.notify_all();
}

}  // namespace offblas
