// Placing a task, and choosing the way to run it.
#include "offload/run/task_run.hpp"

#include "offload/run/strand_run.hpp"
#include "offload/run/whole_run.hpp"

namespace offblas {

constexpr Index most_rows = INT32_MAX / 2;  // The panel kernels count in 32 bits, and past the last row.

bool fits(const Task& task, const Room& room) try {
  const Index workspace = BufferPool::allotment(workspace_bytes_of(task));
  const auto images = Footprint(operands_of(task)).bytes(room.buffer_bytes);
  const Index host_bytes =
      has_strands(task) ? least_ring_bytes(task) : backup_bytes(task) + host_bytes_of(task);
  return images && *images + workspace + BufferPool::allotment(sizeof(Status)) <= room.total_bytes &&
         workspace <= room.buffer_bytes && host_bytes <= room.host_bytes &&
         std::max(matrix_of(task).rows(), matrix_of(task).cols()) <= most_rows;
} catch (const std::bad_alloc&) {
  return false;
}

Pipeline::TaskRun::TaskRun(Pipeline& pipeline, const Task& task)
    : pipeline_(pipeline),
      queue_(pipeline.queues_[0]),
      up_(pipeline.up_),
      down_(pipeline.down_),
      task_(task),
      chunk_bytes_(pipeline.chunk_bytes_for(traffic(task))) {}

void Pipeline::TaskRun::place(const Residency& residency, Index least_ring_bytes) {
  // A whole task has no transfer to overlap with its kernels, and in their queue none has to wait for them.
  pipeline_.begin_transfers(!has_strands(task_), least_ring_bytes);
  operands_ = {{column_major(&status_, Element::i32, sizeof status_ / 4, 1, 0), in_place}};
  for_each_operand(task_, [&](const View& view, Access access) {
    operands_.push_back({access.writes ? written_part(view) : view, access});
  });
  pipeline_.expect(operands_);
  workspace_bytes_ = BufferPool::allotment(workspace_bytes_of(task_));
  placement_ = pipeline_.place(operands_, residency, workspace_bytes_);
  if (workspace_bytes_ > 0) workspace_ = pipeline_.pool_.lend(workspace_bytes_);
  up_.send_each(pipeline_.residents_.take_uploads(chunk_bytes_));
  request_upload(0, operands_[0].view);
}

// A task's outputs may not have reached the host whole.
void Pipeline::TaskRun::pass_on_inputs(const Residency& residency) {
  placement_->drop_outputs();
  pipeline_.pass_on(std::move(placement_), residency);
}

void Pipeline::TaskRun::request_upload(size_t operand, const View& part) {
  up_.send_each(placement_->claim(operand, part, chunk_bytes_));
}

Task Pipeline::TaskRun::on_device() const {
  Task task = task_;
  size_t operand = 0;
  for_each_operand(task,
                   [&](View& view, Access /*access*/) { view = placement_->on_device(++operand, view); });
  return task;
}

Context Pipeline::TaskRun::context() {
  const BufferId workspace = workspace_ ? workspace_->buffer.id() : BufferId::none;
  return {queue_, *this, Workspace(workspace, workspace_bytes_, matrix_of(task_).element()),
          placement_->on_device(0, operands_[0].view).storage.buffer};
}

std::optional<Failure> Pipeline::run(const Task& task, const Residency& residency, Progress& progress,
                                     const LapackSteps& steps) {
  const auto attempt = [&](auto&& run) {
    std::optional<Failure> failure;
    bool is_emulated = false;
    try {
      run.to_completion(residency);
      is_emulated = has_emulated();
    } catch (const std::exception& error) {
      failure = fail(error);
    }
    progress = run.conclude();
    progress.is_emulated = is_emulated;
    return failure;
  };
  return has_strands(task) ? attempt(StrandRun(*this, task)) : attempt(WholeRun(*this, task, steps));
}

}  // namespace offblas
