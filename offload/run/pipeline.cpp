// One loop moves everything along. It learns of progress by polling, and starts a command only when what
// that needs has finished, so no queue ever waits for another and a failure has one place to surface.
#include "offload/run/pipeline.hpp"

#include "core/blas/routines.hpp"
#include "driver/spin.hpp"

namespace offblas {
namespace {

// Tiles take turns on several queues, so that the last wave of one kernel shares the device with the next.
constexpr Index most_queues = 3;
constexpr size_t steps_ahead = 3;  // Of the launches, in requesting uploads.
constexpr Index memory_for_each_queue = 256 << 20;
constexpr Index scratch_share = 4;  // A quarter of the cap.

// A call is cut into at least this many transfers, unless they would be too small to repay their launch.
constexpr Index least_chunks = 12;
constexpr Index least_chunk_bytes = 512 << 10;

// A ring has room for eight chunks.
Index chunk_bytes_within(Index host_bytes, const Link& link) {
  return std::min(Index{link.chunk_kib} << 10, std::max(host_bytes >> 15 << 12, least_chunk_bytes));
}

Index ring_bytes(Index chunk_bytes) { return std::clamp(8 * chunk_bytes, Index{1} << 20, Index{64} << 20); }

}  // namespace

class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const Operation& block)
      : pipeline_(pipeline),
        up_(pipeline.up_),
        down_(pipeline.down_),
        block_(block),
        chunk_bytes_(pipeline.chunk_bytes_for(traffic(block))) {}

  void to_completion(const Residency& residency) {
    for (const Operation& tile : tiles_of(block_)) {
      steps_.push_back({tile});
      unfetched_.push_back(tile);
    }
    pipeline_.begin_transfers(in_line());
    placement_ = std::make_unique<Placement>(operands_of(block_), residency, pipeline_.pool_,
                                             pipeline_.residents_, down_, pipeline_.buffer_bytes_);
    up_.send_each(pipeline_.residents_.take_uploads(chunk_bytes_));
    poll_until([this] { return computed_ == steps_.size() && down_.arrived() == down_.sent(); },
               [this] {
                 const bool moved = move_data();
                 return launch_next() || moved;
               });
  }

  Failure abandon(const std::exception& error) {
    Failure failure = pipeline_.fail(error);
    forget_committed();
    failure.changed_host = forgotten_ > 0;
    failure.unfinished.splice(failure.unfinished.end(), uncommitted_);
    failure.unfinished.splice(failure.unfinished.end(), unfetched_);
    return failure;
  }

 private:
  struct Step {
    Operation tile;
    size_t uploads_end = 0;  // The tile can start once this many parcels are up.
    Mark kernels{};
  };

  // A single tile has nothing to overlap with. One in-order queue for everything then saves two round trips.
  bool in_line() const { return steps_.size() == 1; }

  static void for_each_numbered(auto& op, auto&& visit) {
    size_t operand = 0;
    for_each_operand(op, [&](auto& view, Access access) { visit(operand++, view, access); });
  }

  void request_inputs(Step& step) {
    for_each_numbered(step.tile, [&](size_t operand, const View& view, Access access) {
      if (access.reads) up_.send_each(placement_->claim(operand, view, chunk_bytes_));
    });
    step.uploads_end = up_.sent();
  }

  void forget_committed() {
    for (; !uncommitted_.empty() && forgotten_ < down_.on_second_leg(); ++forgotten_)
      uncommitted_.pop_front();
  }

  // Each of these two returns whether anything happened.
  bool move_data() {
    const size_t before = planned_ + computed_;
    if (planned_ < steps_.size() && planned_ < launched_ + steps_ahead) request_inputs(steps_[planned_++]);
    const bool uploaded = up_.advance();
    if (computed_ < launched_ && up_.arrived() >= steps_[computed_].uploads_end &&
        pipeline_.driver_.has_passed(steps_[computed_].kernels)) {
      if (!in_line()) request_outputs(steps_[computed_]);
      ++computed_;
      cleared_ = down_.sent();
    }
    const bool downloaded = down_.advance(cleared_);
    forget_committed();
    return uploaded || downloaded || planned_ + computed_ != before;
  }

  bool launch_next() {
    if (launched_ == planned_) return false;
    Step& step = steps_[launched_];
    if ((in_line() ? up_.on_second_leg() : up_.arrived()) < step.uploads_end) return false;
    Queue& queue = pipeline_.queues_[launched_ % pipeline_.queues_.size()];
    Operation on_device = step.tile;
    for_each_numbered(
        on_device, [&](size_t operand, View& view, Access) { view = placement_->on_device(operand, view); });
    queue.set_chore([this] { move_data(); });
    placement_->unpack(queue);  // Only routines on vectors have packed operands, and those are one tile.
    offblas::run(queue, on_device);
    step.kernels = queue.submit();
    if (in_line()) request_outputs(step);
    ++launched_;
    return true;
  }

  void request_outputs(const Step& step) {
    const std::vector<Operation> commits = commits_of(step.tile, chunk_bytes_);
    uncommitted_.insert(uncommitted_.end(), commits.begin(), commits.end());
    unfetched_.pop_front();
    for (const Operation& commit : commits) {
      Parcel parcel;
      for_each_numbered(commit, [&](size_t operand, const View& view, Access access) {
        if (access.writes) parcel.push_back(placement_->piece_of(operand, view));
      });
      down_.send(std::move(parcel));
    }
  }

  Pipeline& pipeline_;
  Channel& up_;
  Channel& down_;
  const Operation& block_;
  Index chunk_bytes_;
  std::vector<Step> steps_;
  std::unique_ptr<Placement> placement_;

  // How many steps have had their inputs requested, been launched, and finished.
  size_t planned_ = 0;
  size_t launched_ = 0;
  size_t computed_ = 0;
  std::list<Operation> unfetched_;  // The tiles whose outputs have not been requested.

  size_t cleared_ = 0;    // The parcels on their way down whose kernels are known to have succeeded.
  size_t forgotten_ = 0;  // Those that are committed. What each of the others stands for follows.
  std::list<Operation> uncommitted_;
};

Pipeline::Pipeline(Device& device, Index memory_cap, Index host_bytes, const Link& link, CacheCounts& counts,
                   Residents::Options options)
    : driver_(device.driver()),
      memory_cap_(memory_cap),
      chunk_bytes_(chunk_bytes_within(host_bytes, link)),
      pool_(driver_, operand_bytes()),
      copiers_(link.copy_threads, chunk_bytes_),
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

std::optional<Failure> Pipeline::run(const Operation& block, const Residency& residency) {
  Run run(*this, block);
  try {
    run.to_completion(residency);
    return {};
  } catch (const std::exception& error) {
    return run.abandon(error);
  }
}

Index Pipeline::operand_bytes() const { return memory_cap_ - memory_cap_ / scratch_share; }

void Pipeline::retreat(Index bytes) {
  residents_.clear();
  pool_.free_idle();
  for (Queue& queue : queues_) queue.reset_scratch(memory_cap_ / scratch_share / std::ssize(queues_));
  pool_.set_capacity(capacity_ = std::min(capacity_.load(), bytes));
}

void Pipeline::restore_room() { pool_.set_capacity(capacity_ = operand_bytes()); }

void Pipeline::set_memory_cap(Index bytes) {
  if (std::exchange(memory_cap_, bytes) == bytes) return;
  retreat(0);
  restore_room();
}

void Pipeline::begin_transfers(bool in_line, Index least_ring_bytes) {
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
