// The seam in a user's program: it sends each command to a worker, and ends one that is stuck.
#pragma once

#include <list>
#include <mutex>

#include "driver/remote/worker_process.hpp"

namespace offblas {

// The worker has died, or has been ended. Nothing more can be done with its proxy.
struct WorkerLost : std::runtime_error {
  using runtime_error::runtime_error;
};

class Proxy final : public Driver {
 public:
  Proxy(std::unique_ptr<WorkerProcess> worker, std::filesystem::path kernel_cache);
  ~Proxy() override { end(); }

  // Waits for the worker to start. Unless that has opened a device, nothing else may be asked.
  const Greeting& await_greeting();
  const Greeting& greeting() const { return greeting_; }
  const Board& board() const { return board_; }

  const DeviceInfo& info() const override { return greeting_.device; }
  std::vector<BuiltKernel> build(const std::string& label, const std::string& source) override;
  void send(const Command& command) override { post(command); }
  bool has_passed(Mark mark) override;
  bool drain() noexcept override;
  std::byte* open_ring(Index bytes) override;
  void close_ring(std::byte* ring, Index bytes) noexcept override;

  // A worker that gets nowhere for this long is ended.
  void set_patience(double seconds) { patience_seconds_ = seconds; }

  // These are safe from any thread. The first wakes the worker ahead of its next command.
  void rouse();
  void end(const char* cause = "the worker was ended") noexcept;
  bool has_ended() const { return loss_ != nullptr; }

 private:
  // One thread's wait for the worker.
  struct Wait {
    std::chrono::steady_clock::time_point last_look{};
    double seconds = 0;
    double seconds_stopped = 0;
  };

  void post(const Message& message);
  void await_messages(std::uint64_t messages);
  void watch(Wait& wait, double patience_seconds);
  void watch_progress();

  std::unique_ptr<WorkerProcess> worker_;
  Board& board_;
  std::filesystem::path kernel_cache_;
  Greeting greeting_;
  std::list<SharedMemory> rings_;
  std::mutex building_;
  std::atomic<const char*> loss_ = nullptr;  // Its cause.
  double patience_seconds_ = 60;
  Wait wait_;
  std::uint64_t progress_ = 0;  // When `wait_` began.
};

}  // namespace offblas
