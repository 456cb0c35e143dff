// The seam on OpenCL. The worker, the tuner and the resident benchmarks use it; a user's program never does.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "driver/driver.hpp"
#include "driver/opencl/survey.hpp"

namespace offblas {

// Its transfers may be staged anywhere, though more slowly than in a ring.
class OpenclDriver final : public Driver {
 public:
  OpenclDriver(const Survey& survey, size_t index, std::filesystem::path kernel_cache);

  const DeviceInfo& info() const override { return info_; }
  std::vector<BuiltKernel> build(const std::string& label, const std::string& source) override;
  void send(const Command& command) override;
  bool has_passed(Mark mark) override;
  bool drain() noexcept override;
  std::byte* open_ring(Index bytes) override;
  void close_ring(std::byte* ring, Index bytes) noexcept override;

  // Makes a ring of the caller's memory. If the driver refuses, transfers are only slower.
  void pin(std::byte* ring, Index bytes);
  void unpin(std::byte* ring) noexcept;

  // The number of the queue's next mark, if it has now passed that. A later failure so cannot hide it.
  std::optional<std::uint64_t> pass_next(QueueId queue);
  bool has_marks_ahead() const;

  // Sets going the kernels that no mark has followed.
  void flush();

  // For the benchmarks, which have other work for the same objects.
  const cl::CommandQueue& handle(QueueId queue) { return stream(queue).queue; }
  const cl::Buffer& handle(BufferId buffer) const { return buffers_.at(buffer); }

 private:
  using Events = std::vector<cl::Event>;

  struct Stream {
    cl::CommandQueue queue;
    Events events;  // Since the last mark.
    bool ends_in_an_event = true;
    int unflushed = 0;
    std::deque<std::pair<std::uint64_t, Events>> marks;
    std::uint64_t passed = 0;
  };

  struct Loaded {
    cl::Kernel kernel;
    Index group_size;
  };

  Stream& stream(QueueId queue) { return streams_.at(static_cast<size_t>(queue)); }
  void obey(const Allocate& command);
  void obey(const Release& command) { buffers_.erase(command.buffer); }
  void obey(const Unload& command);
  void obey(const Launch& command);
  void obey(const Transfer& command);
  void obey(const Mark& command);

  DeviceInfo info_;
  cl::Device device_;
  cl::Context context_;
  std::filesystem::path kernel_cache_;
  std::array<Stream, queue_count> streams_;
  std::map<BufferId, cl::Buffer> buffers_;
  std::map<std::byte*, cl::Buffer> rings_;

  std::mutex compiler_mutex_;
  std::mutex kernels_mutex_;
  std::map<KernelId, Loaded> kernels_;
  std::map<std::string, std::vector<BuiltKernel>> built_;  // By source.
  std::uint32_t kernels_built_ = 0;
};

}  // namespace offblas
