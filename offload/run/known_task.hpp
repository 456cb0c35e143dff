// A LAPACK task whose result can be checked, for vetting and tuning the kernels of its family.
#pragma once

#include "offload/run/pipeline.hpp"

namespace offblas {

class KnownTask {
 public:
  KnownTask(Program program, Element element, Index size);

  const Task& task() const { return task_; }

  // Gives the operands their values. It comes before each run.
  void fill();

  std::optional<Failure> run(Pipeline& pipeline) const;
  bool is_right() const;

 private:
  Index large_row(Index col) const;
  View matrix(Index rows, Index cols, Element element);
  Complex64& original(Index row, Index col) { return original_[row + col * a_.rows()]; }
  Complex64 original(Index row, Index col) const { return original_[row + col * a_.rows()]; }
  std::vector<Complex64> errors() const;

  std::deque<std::vector<std::byte>> arrays_;
  Program program_;
  bool is_hermitian_;
  View a_;
  View b_;
  View values_;
  Task task_;
  std::vector<Complex64> original_;
};

}  // namespace offblas
