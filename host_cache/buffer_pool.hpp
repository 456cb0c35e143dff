// Device buffers, kept for the next call because allocating one takes milliseconds.
#pragma once

#include <list>
#include <memory>

#include "driver/driver.hpp"

namespace offblas {

class BufferPool {
  struct Slot {
    Buffer buffer;
    bool lent;
  };

  struct Return {
    void operator()(Slot* slot) const { slot->lent = false; }
  };

 public:
  using Lease = std::unique_ptr<Slot, Return>;

  BufferPool(Driver& driver, Index capacity) : driver_(driver), capacity_(capacity) {}

  // What a request really takes. Sizes are coarse, so that similar calls share buffers.
  static Index allotment(Index bytes);

  // Frees idle buffers to stay within the capacity. What is lent out is the caller's to keep within it.
  Lease lend(Index bytes);

  void free_idle();

  Index capacity() const { return capacity_; }
  void set_capacity(Index capacity) { capacity_ = capacity; }
  Index bytes_held() const;

 private:
  Driver& driver_;
  Index capacity_;
  std::list<Slot> slots_;  // The least recently lent comes first.
};

}  // namespace offblas
