// One loop moves everything along. It learns of progress by polling, and starts a command only when what
// that needs has finished, so no queue ever waits for another and a failure has one place to surface.
#include "offload/pipeline.hpp"

#include "core/routines.hpp"
#include "host_cache/spin.hpp"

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

// Room for eight chunks.
Index ring_bytes(const Link& link) {
  return std::clamp(Index{link.chunk_kib} << 13, Index{1} << 20, Index{64} << 20);
}

}  // namespace

class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const Operation& block)
      : pipeline_(pipeline),
        up_(pipeline.up_),
        down_(pipeline.down_),
        footprint_(block),
        chunk_bytes_(
            std::min(pipeline.chunk_bytes_,
                     std::max(least_chunk_bytes, static_cast<Index>(traffic(block)) / least_chunks))) {
    for (const Operation& tile : tiles_of(block)) steps_.push_back({tile});
  }

  void to_completion() {
    const cl::CommandQueue* shared = in_line() ? &pipeline_.queues_[0].handle() : nullptr;
    up_.begin(shared);
    down_.begin(shared);
    for (const ImageLayout& layout : footprint_.layouts) images_.emplace_back(layout, pipeline_.pool_);
    poll_until([this] { return computed_ == steps_.size() && down_.arrived() == down_.sent(); },
               [this] {
                 const bool moved = move_data();
                 return launch_next() || moved;
               });
  }

  Failure abandon(const std::exception& error) {
    up_.abandon();
    down_.abandon();
    for (const Queue& queue : pipeline_.queues_) clFinish(queue.handle()());
    const size_t committed = down_.on_second_leg();
    Failure failure{explain(error), committed > 0, {}};
    failure.unfinished.assign(uncommitted_.begin() + static_cast<Index>(committed - forgotten_),
                              uncommitted_.end());
    for (size_t i = fetched_; i < steps_.size(); ++i) failure.unfinished.push_back(steps_[i].tile);
    return failure;
  }

 private:
  struct Step {
    Operation tile;
    size_t uploads_end = 0;  // The tile can start once this many parcels are up.
    cl::Event done{};
  };

  // A single tile has nothing to overlap with. One in-order queue for everything then saves two round trips.
  bool in_line() const { return steps_.size() == 1; }

  void for_each_image(auto& op, auto&& visit) {
    size_t operand = 0;
    for_each_operand(op, [&](auto& view, Access access) {
      visit(images_[footprint_.layout_of_operand[operand++]], view, access);
    });
  }

  void request_inputs(Step& step) {
    for_each_image(step.tile, [&](Image& image, const View& view, Access access) {
      if (!access.reads) return;
      for (const Piece& piece : image.claim(view, chunk_bytes_)) up_.send({piece});
    });
    step.uploads_end = up_.sent();
  }

  // Each of these two returns whether anything happened.
  bool move_data() {
    const size_t before = planned_ + computed_;
    if (planned_ < steps_.size() && planned_ < launched_ + steps_ahead) request_inputs(steps_[planned_++]);
    const bool uploaded = up_.advance();
    if (computed_ < launched_ && up_.arrived() >= steps_[computed_].uploads_end &&
        has_finished(steps_[computed_].done)) {
      if (!in_line()) request_outputs(steps_[computed_]);
      ++computed_;
      cleared_ = down_.sent();
    }
    const bool downloaded = down_.advance(cleared_);
    for (; forgotten_ < down_.on_second_leg(); ++forgotten_) uncommitted_.pop_front();
    return uploaded || downloaded || planned_ + computed_ != before;
  }

  bool launch_next() {
    if (launched_ == planned_) return false;
    Step& step = steps_[launched_];
    if ((in_line() ? up_.on_second_leg() : up_.arrived()) < step.uploads_end) return false;
    Queue& queue = pipeline_.queues_[launched_ % pipeline_.queues_.size()];
    Operation on_device = step.tile;
    for_each_image(on_device, [](const Image& image, View& view, Access) { view = image.on_device(view); });
    queue.set_chore([this] { move_data(); });
    offblas::run(queue, on_device);
    step.done = queue.submit();
    if (in_line()) request_outputs(step);
    ++launched_;
    return true;
  }

  void request_outputs(const Step& step) {
    const std::vector<Operation> commits = commits_of(step.tile, chunk_bytes_);
    uncommitted_.insert(uncommitted_.end(), commits.begin(), commits.end());
    ++fetched_;
    for (const Operation& commit : commits) {
      Parcel parcel;
      for_each_image(commit, [&](const Image& image, const View& view, Access access) {
        if (access.writes) parcel.push_back(image.piece_of(view));
      });
      down_.send(std::move(parcel));
    }
  }

  Pipeline& pipeline_;
  Channel& up_;
  Channel& down_;
  Footprint footprint_;
  Index chunk_bytes_;
  std::vector<Step> steps_;
  std::deque<Image> images_;

  // How many steps have had their inputs requested, been launched, finished, and had their outputs requested.
  size_t planned_ = 0;
  size_t launched_ = 0;
  size_t computed_ = 0;
  size_t fetched_ = 0;

  size_t cleared_ = 0;    // The parcels on their way down whose kernels are known to have succeeded.
  size_t forgotten_ = 0;  // Those that are committed. What each of the others stands for follows.
  std::deque<Operation> uncommitted_;
};

Pipeline::Pipeline(Device& device, Index memory_cap, const Link& link)
    : memory_cap_(std::min(memory_cap, device.info().memory_bytes)),
      chunk_bytes_(Index{link.chunk_kib} << 10),
      pool_(device.context(), memory_cap_ - memory_cap_ / scratch_share),
      copiers_(link.copy_threads),
      up_(device, copiers_, Direction::up, ring_bytes(link)),
      down_(device, copiers_, Direction::down, ring_bytes(link)),
      room_{pool_.capacity(), device.info().largest_buffer, down_.ring_bytes() / 2} {
  // A CPU has no waves to fill, and PoCL 3.1 aborts if one kernel runs on two queues at once.
  const bool gpu = device.info().identity.type == "gpu";
  const Index count = gpu ? std::clamp(memory_cap_ / memory_for_each_queue, Index{1}, most_queues) : 1;
  for (Index i = 0; i < count; ++i) queues_.emplace_back(device, memory_cap_ / scratch_share / count);
}

std::optional<Failure> Pipeline::run(const Operation& block) {
  Run run(*this, block);
  try {
    run.to_completion();
    return {};
  } catch (const std::exception& error) {
    return run.abandon(error);
  }
}

Index Pipeline::device_bytes() const {
  Index total = pool_.bytes_held();
  for (const Queue& queue : queues_) total += queue.scratch_in_use();
  return total;
}

}  // namespace offblas
