// The threads that work through host memory. They make no OpenCL call, and sleep when there is nothing to do.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "host_cache/staging/staging_copy.hpp"

namespace offblas {

class CopyPool {
 public:
  // Counts the slices that are still to be copied.
  using Countdown = std::atomic<Index>;

  // Starts no more threads than the affinity mask has processors besides the caller's.
  // A call that fills the link's largest transfer, `chunk_bytes`, is never too small for them.
  CopyPool(int most_threads, Index chunk_bytes);
  ~CopyPool();

  Index threads() const { return std::ssize(threads_); }

  // Copies at once if the piece is small, or if all that its call has to copy that way, `bytes_in_all`, is.
  // `countdown` and the piece's image must outlive the copy.
  void start(const Piece& piece, std::byte* staged, Direction direction, Index bytes_in_all,
             Countdown& countdown);

  // Calls `work` with each number below `count`, on the pool's threads and this one. It must not throw.
  void share(Index count, const std::function<void(Index)>& work);

  static void wait_for(const Countdown& countdown);

 private:
  struct Slice {
    Piece piece;
    std::byte* staged;
    Direction direction;
    Range elements;
    Countdown* countdown;
    const std::function<void(Index)>* other_work;  // In place of a copy, with the first of `elements`.
  };

  void post(const Slice& whole, Index each);
  void work();

  Index least_shared_bytes_;
  std::mutex mutex_;
  std::condition_variable wake_;
  // Uploads go first: the device is waiting for them, and downloads can fill the time that it computes.
  std::deque<Slice> uploads_;
  std::deque<Slice> downloads_;
  std::atomic<Index> waiting_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

// The processors that this thread may run on.
int usable_processors();

}  // namespace offblas
