// A linear system whose solution is all ones, which checks and times the kernels of LAPACK's families.
#pragma once

#include "offload/run/pipeline.hpp"

namespace offblas {

class KnownSystem {
 public:
  // Its task is one that spends its time in `family`.
  KnownSystem(Family family, Element element, Index size);

  double flops() const { return offblas::flops(task_); }

  // Returns the seconds that solving takes. Throws if the device fails, or the solution is wrong.
  double solve(Pipeline& pipeline);

 private:
  View matrix(Index rows, Index cols, Element element);
  void fill() const;

  std::deque<std::vector<std::byte>> arrays_;
  bool is_definite_;
  View a_;
  View b_;
  Task task_;
};

}  // namespace offblas
