// What the two ways of running a LAPACK task on host memory share.
#pragma once

#include "core/lapack/algorithm.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

// Whether the whole task fits the device at once.
bool fits(const Task& task, const Room& room);

class Pipeline::TaskRun : protected Feed {
 public:
  TaskRun(Pipeline& pipeline, const Task& task);

 protected:
  // Gives every operand and the workspace their room, and requests the uploads of the status and of replicas.
  // Operands are numbered from 1, after the status.
  void place(const Residency& residency, Index least_ring_bytes = 0);

  void request_upload(size_t operand, const View& part);
  void pass_on_inputs(const Residency& residency);
  Task on_device() const;
  Context context();

  Pipeline& pipeline_;
  Queue& queue_;
  Channel& up_;
  Channel& down_;
  const Task& task_;
  Status status_{};
  std::vector<Operand> operands_;  // An output is without its unit diagonal.
  Index chunk_bytes_;
  std::unique_ptr<Placement> placement_;

 private:
  Index workspace_bytes_ = 0;
  BufferPool::Lease workspace_;
};

}  // namespace offblas
