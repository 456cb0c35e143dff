// Runs a task with strands: columns flow up ahead of the kernels, and finished strands flow down.
#pragma once

#include "offload/run/task_run.hpp"

namespace offblas {

// A strand reaches the host whole, so the ring has to hold it.
Index least_ring_bytes(const Task& task);

class Pipeline::StrandRun final : TaskRun {
 public:
  StrandRun(Pipeline& pipeline, const Task& task);

  void to_completion(const Residency& residency);

  // After either ending: what has reached host memory.
  Progress conclude() const;

 private:
  struct Delivery {
    Index strands;
    Mark kernels;
  };

  void need_a(Index cols) override { need(cols); }
  void need_b(Index cols) override { need(strands_.a.cols() + cols); }
  void deliver(Index strands) override;
  bool has_stopped() const override { return has_stopped_; }

  size_t number_of(const View& part) const;
  Piece piece_of(const View& part) const { return placement_->piece_of(number_of(part), part); }
  void request_inputs();
  void need(Index cols);
  Parcel parcel_of(Range strands) const;
  void send(Parcel parcel, Index strands);
  void request_outputs(Index strands);
  bool move_data();

  Strands strands_;
  std::map<Index, size_t> uploads_end_;  // The parcels that hold so many columns, of A and then of B.
  Index delivered_;
  std::deque<Delivery> deliveries_;
  Index computed_ = 0;               // Strands whose kernels have run. They follow once their status is down,
  size_t status_end_ = 0;            // which is when this many parcels are. Zero if none is on its way.
  std::vector<Index> strands_with_;  // What is committed with each parcel on the way down.
  bool has_stopped_ = false;
  bool is_complete_ = false;
};

}  // namespace offblas
