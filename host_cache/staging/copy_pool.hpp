// The threads that work through host memory. They start when there is work, and end when there has long been
// none.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "host_cache/staging/staging_copy.hpp"
#include "host_cache/thread_starter.hpp"

namespace offblas {

class CopyPool {
 public:
  // Counts the slices that are still to be copied.
  using Countdown = std::atomic<Index>;

  // A quarter of the processors are left to the pipeline, the worker and the callers. A thread that loses its
  // processor in the middle of a slice holds up the whole ring.
  static int useful_threads(int processors) { return 3 * processors / 4; }

  // A call that fills the link's largest transfer, `chunk_bytes`, is never too small for them.
  CopyPool(int most_threads, Index chunk_bytes);
  ~CopyPool();

  Index threads() const { return most_threads_; }

  // While so many pools are at work, each uses that share of its threads. It is safe from any thread.
  void share_the_host(int pools) { pools_ = pools; }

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

  // Taking one frees nothing, so the threads never use the heap, which would give each an arena of its own.
  struct Slices {
    bool empty() const { return taken == all.size(); }

    std::vector<Slice> all;
    size_t taken = 0;
  };

  // Returns false, and posts nothing, if there is no thread or no memory.
  bool post(const Slice& whole, Index each);
  Index most_awake() const { return divide_up(most_threads_, pools_); }
  void do_a_slice(std::unique_lock<std::mutex>& lock);
  bool spin_for_a_slice(std::unique_lock<std::mutex>& lock);
  void work();

  Index least_shared_bytes_;
  int most_threads_;
  ThreadStarter starter_;
  std::mutex mutex_;
  std::condition_variable wake_;
  // Uploads go first: the device is waiting for them, and downloads can fill the time that it computes.
  Slices uploads_;
  Slices downloads_;
  std::atomic<Index> waiting_ = 0;
  bool stopping_ = false;
  int threads_ = 0;
  int awake_ = 0;
  std::atomic<int> pools_ = 1;
};

}  // namespace offblas
