// Reuse by size, and eviction by least recent use.
#include "host_cache/buffer_pool.hpp"

#include <bit>

#include "core/view.hpp"

namespace offblas {
namespace {

// The device may be shared, so sizes that a program has left behind are not kept for ever.
constexpr Index most_idle_buffers = 20;

}  // namespace

Index BufferPool::allotment(Index bytes) {
  return round_up(bytes,
                  std::max(Index{256}, static_cast<Index>(std::bit_floor(static_cast<size_t>(bytes))) / 8));
}

Index BufferPool::bytes_held() const {
  Index total = 0;
  for (const Slot& slot : slots_) total += slot.buffer.bytes();
  return total;
}

void BufferPool::free_idle() {
  slots_.remove_if([](const Slot& slot) { return !slot.lent; });
}

BufferPool::Lease BufferPool::lend(Index bytes) {
  bytes = allotment(bytes);
  const auto idle = std::ranges::find_if(
      slots_, [&](const Slot& slot) { return !slot.lent && slot.buffer.bytes() == bytes; });
  if (idle != slots_.end()) {
    slots_.splice(slots_.end(), slots_, idle);
  } else {
    for (auto slot = slots_.begin(); slot != slots_.end();) {
      if (bytes_held() + bytes <= capacity_ &&
          std::ranges::count(slots_, false, &Slot::lent) < most_idle_buffers)
        break;
      slot = slot->lent ? std::next(slot) : slots_.erase(slot);
    }
    slots_.push_back({Buffer(driver_, bytes), false});
  }
  slots_.back().lent = true;
  return Lease(&slots_.back());
}

}  // namespace offblas
