// Long strided copies, on several threads. A program that transposes a matrix makes one for each column, so
// each thread keeps the same rows from call to call, whose cache lines and page translations it then still
// has.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "core/operation.hpp"
#include "driver/remote/futex.hpp"
#include "host_cache/staging/fresh_buffer.hpp"
#include "host_cache/thread_starter.hpp"

namespace offblas {

// Safe from any thread. Once used, it must last as long as the process.
class RowCopier {
 public:
  // `copy` is of one vector to another that shares no element with it. Gives its seconds, without those of
  // touching pages ahead. Gives and does nothing if another thread is using the copier.
  std::optional<double> run(const Map& copy, int threads);

 private:
  static constexpr int most_threads = 16;

  // Whoever claims it first does it, so the caller never waits for a thread that is asleep.
  struct alignas(64) Share {
    std::atomic<unsigned> claimed = 0;  // The last turn in which it was.
    std::atomic<unsigned> done = 0;
    std::atomic<bool> has_thread = false;
    RowCopier* copier = nullptr;
  };

  void start_threads();
  void take_turn();
  void do_share(int share) const;
  void take(int share, unsigned turn);
  void help(int share);

  std::mutex mutex_;
  ThreadStarter starter_;
  FreshBuffer fresh_buffer_;
  Map copy_;
  Range pages_;  // A turn touches these, if there are any, and otherwise copies.
  int shares_used_ = 0;
  alignas(64) Futex<unsigned> turn_{};
  std::atomic<int> sleepers_ = 0;
  std::array<Share, most_threads> shares_;
};

}  // namespace offblas
