// A copy of an operand in host memory, which the staging threads make while the caller goes on.
#pragma once

#include "host_cache/large_block.hpp"
#include "host_cache/staging/copy_pool.hpp"

namespace offblas {

class Backup {
 public:
  Backup(const View& view, CopyPool& copiers);
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;
  ~Backup() { wait(); }

  // The operand must not change before this has returned.
  void wait() const { CopyPool::wait_for(copying_); }

  // Gives its stored elements their old values. It cannot fail.
  void restore();

 private:
  void copy(Direction direction);

  CopyPool& copiers_;
  ImageLayout layout_;
  LargeBlock memory_;
  CopyPool::Countdown copying_ = 0;
};

}  // namespace offblas
