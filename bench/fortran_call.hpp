// The arguments of a Fortran BLAS or LAPACK call, for calling it over and over at next to no cost.
#pragma once

#include <deque>

#include "cli/problem.hpp"

namespace offblas {

class FortranCall {
 public:
  // Sizes are as the routine names them; one with only an n or only an m takes the case's m.
  explicit FortranCall(const Case& wanted);

  // Large operands move on a little between calls, so that none is ever resident.
  double seconds_for(void* function, Index calls);

 private:
  void* integer(Index value) { return &integers_.emplace_back(value); }
  void add_array(Index elements);
  void restore();

  Case case_;
  Element element_;
  bool is_lapack_ = false;
  std::vector<void*> arguments_;
  std::deque<Index> integers_;
  std::vector<std::pair<size_t, std::byte*>> arrays_;  // Each with its place among the arguments.
  Index largest_bytes_ = 0;
  Index calls_ = 0;
};

}  // namespace offblas
