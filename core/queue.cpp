// Launching, and growing the scratch buffers on demand.
#include "core/queue.hpp"

#include <bit>

namespace offblas {

constexpr int launches_per_chore = 8;
constexpr Index signals_bytes = 16;
constexpr double launch_seconds = 1;  // The shortest watchdog allows two.

// Of the largest operand, what a packed factor and the other scratch buffers are likely to reach.
constexpr Index packed_share = 4;
constexpr Index other_share = 16;

Queue::Queue(Device& device, Index scratch_bytes, QueueId id) : device_(device), id_(id) {
  reset_scratch(scratch_bytes);
}

void Queue::reset_scratch(Index scratch_bytes) {
  scratch_.clear();
  signals_ = {};
  has_offered_emulation_ = false;
  emulated_products_ = 0;
  // Verdicts take next to nothing. Kernels count packed rows and columns in 32 bits.
  scratch_limit_ = std::min({scratch_bytes / 5, device_.info().largest_buffer, Index{3} << 30});
}

void Queue::enqueue(const Command& launch) {
  device_.driver().send(launch);
  if (!chore_ || ++launches_since_chore_ < launches_per_chore) return;
  launches_since_chore_ = 0;
  chore_();
}

Index Queue::scratch_in_use() const {
  Index total = 0;
  for (const auto& [use, buffer] : scratch_) total += buffer.bytes();
  return total;
}

BufferId Queue::scratch(Scratch use, Index bytes) {
  Buffer& buffer = scratch_[use];
  if (bytes > buffer.bytes()) {
    const bool packs = use == Scratch::left || use == Scratch::right;
    const Index likely = std::max(bytes, expected_bytes_ / (packs ? packed_share : other_share));
    const Index roomy =
        std::min(static_cast<Index>(std::bit_ceil(static_cast<size_t>(likely))), scratch_limit_);
    buffer = {};
    buffer = Buffer(device_.driver(), std::max(bytes, roomy));
  }
  return buffer.id();
}

Alarm Queue::alarm(bool armed) {
  if (signals_.bytes() == 0) signals_ = Buffer(device_.driver(), signals_bytes, true);
  // A fresh ticket saves clearing the flag. Should an old one come round again, that only costs time.
  if (armed) last_ticket_ = last_ticket_ % INT32_MAX + 1;
  return {signals_.id(), armed ? last_ticket_ : 0};
}

bool Queue::has_emulated(const std::function<std::uint32_t(BufferId)>& fetch) {
  if (!std::exchange(has_offered_emulation_, false)) return false;
  const std::uint32_t count = fetch(signals_.id());
  return std::exchange(emulated_products_, count) != count;
}

double Queue::most_flops(Element element, double rate) const {
  const DeviceInfo& info = device_.info();
  if (info.identity.type != "gpu") return std::numeric_limits<double>::infinity();
  const double least_flops_per_cycle = is_double(element) ? 2 : 8;  // Of a compute unit of the slowest GPUs.
  return launch_seconds * std::max(rate, least_flops_per_cycle * info.cycles_per_second());
}

}  // namespace offblas
