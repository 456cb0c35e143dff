// The memory, queues and channels that every run shares.
#include "offload/run/pipeline.hpp"

#include "offload/run/ring_size.hpp"

namespace offblas {
namespace {

// Tiles take turns on several queues, so that the last wave of one kernel shares the device with the next.
constexpr Index most_queues = 3;
constexpr Index memory_for_each_queue = 256 << 20;
constexpr Index scratch_share = 4;           // A quarter of the cap.
constexpr Index bytes_of_a_tile = 32 << 10;  // Of a GPU's packed factors, which cannot be cut further.

// A call is cut into at least this many transfers, unless they would be too small.
constexpr Index least_chunks = 12;

}  // namespace

Pipeline::Pipeline(Device& device, Index memory_cap, Index host_bytes, const Link& link, CacheCounts& counts,
                   Residents::Options options)
    : driver_(device.driver()),
      memory_cap_(memory_cap),
      chunk_bytes_(chunk_bytes_within(host_bytes, link)),
      pool_(driver_, operand_bytes()),
      copiers_(std::clamp(link.copy_threads, 0, CopyPool::useful_threads(usable_processors())), chunk_bytes_),
      residents_(pool_, copiers_, counts, options),
      up_(driver_, copiers_, Direction::up, ring_bytes(chunk_bytes_)),
      down_(driver_, copiers_, Direction::down, ring_bytes(chunk_bytes_)),
      buffer_bytes_(device.info().largest_buffer),
      host_bytes_(std::max(std::min(host_bytes, buffer_bytes_), down_.usual_bytes())),
      capacity_(pool_.capacity()),
      overlaps_(device.info().shares_buffers_between_queues) {
  // A CPU has no waves to fill, and PoCL 3.1 aborts if one kernel runs on two queues at once.
  const bool gpu = device.info().identity.type == "gpu";
  const Index count =
      gpu && overlaps_ ? std::clamp(memory_cap_ / memory_for_each_queue, Index{1}, most_queues) : 1;
  for (Index i = 0; i < count; ++i)
    queues_.emplace_back(device, memory_cap_ / scratch_share / count, static_cast<QueueId>(i));
}

Index Pipeline::operand_bytes() const {
  return memory_cap_ - std::max(memory_cap_ / scratch_share, bytes_of_a_tile);
}

void Pipeline::free_idle_buffers() {
  last_part_ = {};
  pool_.free_idle();
  for (Queue& queue : queues_) queue.reset_scratch(memory_cap_ / scratch_share / std::ssize(queues_));
}

void Pipeline::retreat(Index bytes) {
  residents_.clear();
  free_idle_buffers();
  pool_.set_capacity(capacity_ = std::min(capacity_.load(), bytes));
}

void Pipeline::restore_room() { pool_.set_capacity(capacity_ = operand_bytes()); }

void Pipeline::set_memory_cap(Index bytes) {
  if (std::exchange(memory_cap_, bytes) == bytes) return;
  retreat(0);
  restore_room();
}

std::optional<Emulation> Pipeline::emulate(Element element, const std::optional<Emulation>& emulation) {
  const std::optional<Emulation> before = queues_[0].emulation(element);
  for (Queue& queue : queues_) queue.emulation(element) = emulation;
  return before;
}

bool Pipeline::has_emulated() {
  const auto fetch = [this](BufferId signals) {
    std::uint32_t count = 0;
    std::memcpy(&count, down_.fetch(signals, 0, sizeof count), sizeof count);
    return count;
  };
  return std::ranges::count_if(queues_, [&](Queue& queue) { return queue.has_emulated(fetch); }) > 0;
}

void Pipeline::expect(const std::vector<Operand>& operands) {
  Index largest = 0;
  for (const Operand& operand : operands)
    largest = std::max(largest, static_cast<Index>(stored_bytes(operand.view)));
  for (Queue& queue : queues_) queue.expect_operands(largest);
}

std::unique_ptr<Placement> Pipeline::place(std::vector<Operand> operands, const Residency& residency,
                                           Index extra_bytes) {
  if (last_part_.series != residency.series) last_part_ = {};
  return std::make_unique<Placement>(std::move(operands), residency, pool_, residents_, down_, buffer_bytes_,
                                     extra_bytes, std::move(last_part_.placement));
}

void Pipeline::pass_on(std::unique_ptr<Placement> placement, const Residency& residency) {
  if (residency.series != 0) last_part_ = {residency.series, std::move(placement)};
}

void Pipeline::begin_transfers(bool in_line, Index least_ring_bytes) {
  for (Queue& queue : queues_) queue.set_chore({});
  const bool has_one_queue = in_line || !overlaps_;
  up_.begin(has_one_queue ? QueueId::first : QueueId::up);
  down_.begin(has_one_queue ? QueueId::first : QueueId::down, least_ring_bytes);
}

Index Pipeline::chunk_bytes_for(double traffic) const {
  return std::min(chunk_bytes_, std::max(least_chunk_bytes, static_cast<Index>(traffic) / least_chunks));
}

bool Pipeline::drain() noexcept {
  up_.abandon();
  down_.abandon();
  return driver_.drain();
}

// Commands that may still be running would disturb a second attempt. Where there is to be none, nothing
// waits.
Failure Pipeline::fail(const std::exception& error) noexcept {
  Failure failure(error);
  up_.abandon();
  down_.abandon();
  if (failure.kind != Failure::Kind::other && !driver_.drain()) failure.kind = Failure::Kind::other;
  return failure;
}

Index Pipeline::device_bytes() const {
  Index total = pool_.bytes_held();
  for (const Queue& queue : queues_) total += queue.scratch_in_use();
  return total;
}

}  // namespace offblas
