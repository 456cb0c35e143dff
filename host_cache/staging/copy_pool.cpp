// Each piece is shared out in slices, so that a large transfer is filled as quickly as a small one.
#include "host_cache/staging/copy_pool.hpp"

#include <sched.h>

#include "driver/spin.hpp"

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

// Less than two slices would keep one thread busy, and wake them all.
CopyPool::CopyPool(int most_threads, Index chunk_bytes)
    : least_shared_bytes_(std::min(2 * slice_bytes, chunk_bytes)) {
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

void CopyPool::post(const Slice& whole, Index each) {
  std::unique_lock lock(mutex_);
  auto& slices = whole.direction == Direction::up ? uploads_ : downloads_;
  const size_t before = slices.size();
  try {
    for (Index first = whole.elements.begin; first < whole.elements.end; first += each)
      slices.emplace_back(whole).elements = {first, std::min(first + each, whole.elements.end)};
  } catch (const std::bad_alloc&) {
    slices.resize(before);
    throw;
  }
  const auto added = static_cast<Index>(slices.size() - before);
  *whole.countdown += added;
  waiting_ += added;
  lock.unlock();
  wake_.notify_all();
}

void CopyPool::start(const Piece& piece, std::byte* staged, Direction direction, Index bytes_in_all,
                     Countdown& countdown) {
  const Range all{0, piece.lines.size() * piece.positions.size()};
  try {
    if (!threads_.empty() && piece.staged_bytes() > most_inline_bytes && bytes_in_all >= least_shared_bytes_)
      return post({piece, staged, direction, all, &countdown},
                  slice_bytes / size_of(piece.layout->host.element));
  } catch (const std::bad_alloc&) {
    // Part of a parcel may be in host memory already, so the rest has to follow.
  }
  copy_staged(piece, staged, direction, all);
}

void CopyPool::share(Index count, const std::function<void(Index)>& work) {
  const Index own = threads_.empty() ? count : 1;
  Countdown countdown = 0;
  if (own < count) post({{}, nullptr, Direction::up, {own, count}, &countdown, &work}, 1);
  for (Index number = 0; number < own; ++number) work(number);
  wait_for(countdown);
}

void CopyPool::wait_for(const Countdown& countdown) {
  const auto done = [&] { return countdown == 0; };
  poll_until(done, done);
}

void CopyPool::work() {
  pthread_setname_np(pthread_self(), "offblas-copy");
  while (true) {
    const bool called = spin_until([this] { return waiting_ > 0; }, patience);
    std::unique_lock lock(mutex_);
    if (called && waiting_ == 0) continue;
    wake_.wait(lock, [this] { return waiting_ > 0 || stopping_; });
    if (waiting_ == 0) return;
    auto& slices = uploads_.empty() ? downloads_ : uploads_;
    const Slice slice = slices.front();
    slices.pop_front();
    --waiting_;
    lock.unlock();
    if (slice.other_work != nullptr) {
      (*slice.other_work)(slice.elements.begin);
    } else {
      copy_staged(slice.piece, slice.staged, slice.direction, slice.elements);
    }
    --*slice.countdown;
  }
}

}  // namespace offblas
