// One loop moves everything along. It learns of progress by polling, and starts a command only when what
// that needs has finished, so no queue ever waits for another and a failure has one place to surface.
#include "offload/pipeline.hpp"

#include <chrono>

#include "core/routines.hpp"

namespace offblas {
namespace {

// Tiles take turns on several queues, so that the last wave of one kernel shares the device with the next.
const Index most_queues = getenv("X_QUEUES") ? atoi(getenv("X_QUEUES")) : 3;
constexpr Index memory_for_each_queue = 256 << 20;
constexpr Index scratch_share = 4;  // A quarter of the cap.

// A call is cut into at least this many transfers, unless they would be too small to repay their launch.
const Index least_chunks = getenv("X_CHUNKS") ? atoi(getenv("X_CHUNKS")) : 16;
constexpr Index least_chunk_bytes = 512 << 10;

Index ring_bytes(const Link& link) {
  if (getenv("X_RING")) return Index{atoi(getenv("X_RING"))} << 20;
  return std::clamp(Index{link.chunk_kib} << 13, Index{1} << 20, Index{64} << 20);
}

// Spins while progress is likely to come soon, and then leaves the processor to others.
class Backoff {
 public:
  void step(bool progressed) {
    const auto now = Clock::now();
    if (progressed) {
      last_progress_ = now;
    } else if (now - last_progress_ < std::chrono::milliseconds(2)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace

class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const Operation& block)
      : pipeline_(pipeline),
        footprint_(block),
        chunk_bytes_(
            std::min(pipeline.chunk_bytes_,
                     std::max(least_chunk_bytes, static_cast<Index>(traffic(block)) / least_chunks))) {
    for (const Operation& tile : tiles_of(block)) steps_.push_back({tile});
  }

  void to_completion() {
    Channel& up = pipeline_.up_;
    Channel& down = pipeline_.down_;
    // A single tile has nothing to overlap with. One in-order queue then saves two round trips.
    const bool in_line = steps_.size() == 1;
    up.begin(in_line ? &pipeline_.queues_[0].handle() : nullptr);
    down.begin(in_line ? &pipeline_.queues_[0].handle() : nullptr);
    for (const ImageLayout& layout : footprint_.layouts) images_.emplace_back(layout, pipeline_.pool_);

    size_t planned = 0;
    size_t launched = 0;
    size_t computed = 0;
    size_t cleared = 0;
    for (Backoff backoff; computed < steps_.size() || down.arrived() < down.sent();) {
      const size_t before = planned + launched + fetched_ + computed;
      if (planned < steps_.size() && planned < launched + 3) request_inputs(steps_[planned++]);
      bool progressed = up.advance();
      if (launched < planned &&
          (in_line ? up.on_second_leg() : up.arrived()) >= steps_[launched].uploads_end) {
        launch(steps_[launched], pipeline_.queues_[launched % pipeline_.queues_.size()]);
        if (in_line) request_outputs(steps_[launched]);
        ++launched;
      }
      if (computed < launched && up.arrived() >= steps_[computed].uploads_end && has_run(steps_[computed])) {
        if (!in_line) request_outputs(steps_[computed]);
        ++computed;
        cleared = down.sent();
      }
      progressed |= down.advance(cleared);
      for (; forgotten_ < down.on_second_leg(); ++forgotten_) uncommitted_.pop_front();
      backoff.step(progressed || planned + launched + fetched_ + computed != before);
    }
  }

  Failure abandon(const std::exception& error) {
    pipeline_.up_.abandon();
    pipeline_.down_.abandon();
    for (const Queue& queue : pipeline_.queues_) clFinish(queue.handle()());
    const size_t committed = pipeline_.down_.on_second_leg();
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
    std::vector<cl::Event> kernels{};
  };

  void for_each_image(auto& op, auto&& visit) {
    size_t operand = 0;
    for_each_operand(op, [&](auto& view, Access access) {
      visit(images_[footprint_.layout_of_operand[operand++]], view, access);
    });
  }

  void request_inputs(Step& step) {
    for_each_image(step.tile, [&](Image& image, const View& view, Access access) {
      if (!access.reads) return;
      for (const Piece& piece : image.claim(view, chunk_bytes_)) pipeline_.up_.send({piece});
    });
    step.uploads_end = pipeline_.up_.sent();
  }

  void launch(Step& step, Queue& queue) {
    Operation on_device = step.tile;
    for_each_image(on_device, [](const Image& image, View& view, Access) { view = image.on_device(view); });
    offblas::run(queue, on_device);
    step.kernels = queue.submit();
  }

  // Every launch is asked, since one that failed need not fail those behind it.
  static bool has_run(Step& step) {
    while (!step.kernels.empty() && has_finished(step.kernels.back())) step.kernels.pop_back();
    return step.kernels.empty();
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
      pipeline_.down_.send(std::move(parcel));
    }
  }

  Pipeline& pipeline_;
  Footprint footprint_;
  Index chunk_bytes_;
  std::vector<Step> steps_;
  std::deque<Image> images_;
  size_t fetched_ = 0;                 // The steps whose outputs have been asked for.
  std::deque<Operation> uncommitted_;  // What each parcel on its way down stands for,
  size_t forgotten_ = 0;               // from this parcel on.
};

Pipeline::Pipeline(Device& device, std::optional<Index> memory_cap, const Link& link)
    : memory_cap_(std::min(memory_cap.value_or(device.info().memory_bytes / 2), device.info().memory_bytes)),
      chunk_bytes_(Index{getenv("X_CHUNK") ? atoi(getenv("X_CHUNK")) : link.chunk_kib} << 10),
      pool_(device.context(), memory_cap_ - memory_cap_ / scratch_share),
      copiers_(getenv("X_THREADS") ? atoi(getenv("X_THREADS")) : link.copy_threads),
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
