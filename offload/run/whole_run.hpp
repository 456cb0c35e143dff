// Runs a task whose result reaches the host all or nothing. Each of its operands is an input or an output.
#pragma once

#include "host_cache/staging/backup.hpp"
#include "offload/run/task_run.hpp"

namespace offblas {

// The host memory that it takes to keep the inputs that outputs will overwrite.
Index backup_bytes(const Task& task);

class Pipeline::WholeRun final : TaskRun, Host {
 public:
  WholeRun(Pipeline& pipeline, const Task& task, const LapackSteps& steps)
      : TaskRun(pipeline, task), steps_(steps) {}

  void to_completion(const Residency& residency);

  // After either ending, and once no transfer goes on. Unless the task is complete, its inputs are as they
  // were when this returns.
  Progress conclude();

 private:
  void fetch(BufferId buffer, Index offset, std::span<std::byte> to) override;
  void put(BufferId buffer, Index offset, std::span<const std::byte> from) override;
  void with_lapack(const Step& step) override;
  void keep(const View& result) override;

  void check_status();
  void compute();

  const LapackSteps& steps_;
  std::deque<Backup> backups_;
  std::vector<Piece> results_;
  bool has_overwritten_ = false;
  Progress progress_;
};

}  // namespace offblas
