// A call takes microseconds, so the threads spin between calls, and share nothing but a turn's number.
#include "host_cache/staging/row_copier.hpp"

#include <pthread.h>

#include <cstring>
#include <system_error>

#include "driver/spin.hpp"
#include "host_cache/extent.hpp"

namespace offblas {
namespace {

constexpr std::chrono::microseconds spin_for_rows(200);

// No two threads write to one cache line of a contiguous vector that is aligned.
constexpr Index rows_together = 16;

template <Index size>
void copy_rows(const View& from, const View& to, Range rows) {
  const std::byte* source = host_address(from.storage, from.window.rows.begin, from.window.cols.begin);
  std::byte* target = host_address(to.storage, to.window.rows.begin, to.window.cols.begin);
  const Index source_step = from.storage.row_stride * size;
  const Index target_step = to.storage.row_stride * size;
  for (Index row = rows.begin; row < rows.end; ++row)
    std::memcpy(target + row * target_step, source + row * source_step, size);
}

}  // namespace

void RowCopier::do_share(int share) const {
  if (!pages_.empty()) {
    const Index first = pages_.begin / huge_page * huge_page;
    const Index bytes = round_up(divide_up(pages_.end - first, shares_used_), huge_page);
    return touch(intersection(pages_, Range{0, bytes}.shifted(first + share * bytes)));
  }
  const Index each = round_up(divide_up(copy_.y.rows(), shares_used_), rows_together);
  const Range rows = intersection(Range{share * each, (share + 1) * each}, {0, copy_.y.rows()});
  switch (size_of(copy_.y.element())) {
    case 2: copy_rows<2>(copy_.x, copy_.y, rows); break;
    case 4: copy_rows<4>(copy_.x, copy_.y, rows); break;
    case 8: copy_rows<8>(copy_.x, copy_.y, rows); break;
    default: copy_rows<16>(copy_.x, copy_.y, rows);
  }
}

void RowCopier::take(int share, unsigned turn) {
  Share& own = shares_.at(share);
  if (unsigned last = turn - 1; own.claimed != last || !own.claimed.compare_exchange_strong(last, turn))
    return;
  do_share(share);
  own.done = turn;
}

// One whose share is not in use gets no turn to claim, and so ends like an idle one.
void RowCopier::help(int share) {
  pthread_setname_np(pthread_self(), "offblas-copy");
  const auto has_work = [&] { return shares_.at(share).claimed == turn_ - 1; };
  using Clock = std::chrono::steady_clock;
  for (auto last_work = Clock::now(); Clock::now() < last_work + idle_life_of_a_thread;) {
    if (spin_until(has_work, spin_for_rows)) {
      take(share, turn_);
      last_work = Clock::now();
      continue;
    }
    ++sleepers_;
    if (const unsigned turn = turn_; !has_work()) turn_.sleep_while(turn, idle_life_of_a_thread);
    --sleepers_;
  }
  shares_.at(share).has_thread = false;
}

void RowCopier::start_threads() {
  const auto help_with = [](void* given) -> void* {
    const Share* share = static_cast<Share*>(given);
    share->copier->help(static_cast<int>(share - share->copier->shares_.data()));
    return nullptr;
  };
  for (Share& share : std::span(shares_).subspan(1, shares_used_ - 1)) {
    if (share.has_thread) continue;
    share.copier = this;
    share.has_thread = true;
    try {
      starter_.start(help_with, &share);
    } catch (const std::exception&) {
      return;  // At the process's limit on threads, the caller does that share from now on.
    }
  }
}

void RowCopier::take_turn() {
  const unsigned turn = turn_ + 1;
  for (Share& unused : std::span(shares_).subspan(shares_used_)) unused.claimed = turn;
  turn_ = turn;
  if (sleepers_ > 0) turn_.wake_all();
  start_threads();
  for (int share = 0; share < shares_used_; ++share) take(share, turn);
  const auto is_over = [&] {
    return std::ranges::all_of(std::span(shares_).first(shares_used_),
                               [&](const Share& share) { return share.done == turn; });
  };
  poll_until(is_over, is_over);
}

std::optional<double> RowCopier::run(const Map& copy, int threads) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return {};
  copy_ = copy;
  shares_used_ = std::min(threads, most_threads);
  pages_ = fresh_buffer_.pages_ahead_of(copy);
  if (!pages_.empty()) take_turn();
  pages_ = {};
  const auto start = std::chrono::steady_clock::now();
  take_turn();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace offblas
