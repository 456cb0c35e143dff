// How many of the staging threads work at once.
#include "host_cache/staging/copy_pool.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

namespace offblas {
namespace {

// With the caller. The first so many calls wait for each other, so fewer threads than `expected` would hang.
int most_at_once(CopyPool& pool, int expected) {
  std::latch all_are_there(expected);
  std::mutex mutex;
  int now = 0;
  int most = 0;
  pool.share(100, [&](Index number) {
    std::unique_lock lock(mutex);
    most = std::max(most, ++now);
    lock.unlock();
    if (number < expected) all_are_there.arrive_and_wait();
    std::this_thread::yield();
    lock.lock();
    --now;
  });
  return most;
}

TEST(CopyPool, UsesItsShareOfItsThreadsWhileOthersAreAtWorkAndThenAllAgain) {
  for (const int pools : {2, 3, 9}) {
    CopyPool pool(6, 0);
    pool.share_the_host(pools);
    const int share = static_cast<int>(divide_up(6, pools));
    EXPECT_EQ(most_at_once(pool, share + 1), share + 1);
    pool.share_the_host(1);
    EXPECT_EQ(most_at_once(pool, 7), 7);
  }
}

}  // namespace
}  // namespace offblas
