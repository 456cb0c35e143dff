// Runs a LAPACK task on host memory: columns flow up ahead of the kernels, and finished strands flow down.
#pragma once

#include "core/lapack/lapack.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

// Whether the whole task fits the device at once.
bool fits(const Task& task, const Room& room);

class Pipeline::TaskRun final : Feed {
 public:
  TaskRun(Pipeline& pipeline, const Task& task);

  void to_completion(const Residency& residency);

  // After either ending: what has reached host memory.
  Progress progress() const;

 private:
  struct Delivery {
    Index strands;
    Mark kernels;
  };

  void need_a(Index cols) override { need(cols); }
  void need_b(Index cols) override { need(task_.a.cols() + cols); }
  void deliver(Index strands) override;
  bool has_stopped() const override { return has_stopped_; }

  size_t number_of(const View& operand) const;
  void request_inputs();
  void need(Index cols);
  Parcel parcel_of(Range strands) const;
  void send(Parcel parcel, Index strands);
  void request_outputs(Index strands);
  bool move_data();

  Pipeline& pipeline_;
  Queue& queue_;
  Channel& up_;
  Channel& down_;
  const Task& task_;
  Status status_{};
  View status_view_;
  View stored_a_;  // Without a unit diagonal.
  Index chunk_bytes_;
  std::unique_ptr<Placement> placement_;
  BufferPool::Lease workspace_;

  std::map<Index, size_t> uploads_end_;  // The parcels that hold so many columns, of A and then of B.
  Index delivered_ = 0;
  std::deque<Delivery> deliveries_;
  Index computed_ = 0;               // Strands whose kernels have run. They follow once their status is down,
  size_t status_end_ = 0;            // which is when this many parcels are. Zero if none is on its way.
  std::vector<Index> strands_with_;  // What is committed with each parcel on the way down.
  bool has_stopped_ = false;
  bool is_complete_ = false;
};

}  // namespace offblas
