// What a call asks of the cache, and whether the process can have one.
#pragma once

#include "offload/front/settings.hpp"
#include "offload/run/workload.hpp"

namespace offblas {

// The inputs of a call that the cache is to look for, or admit.
struct Residency {
  Inputs inputs;
  Index callers_stack = 0;

  // Parts of a larger call that follow each other in one series pass on the images that they share. Nothing
  // else may change their operands meanwhile. Zero is no series.
  std::uint64_t series = 0;
};

// One that has never been used.
std::uint64_t new_series();

// Why nothing can be resident, or empty.
std::string obstacle_to_residents(const Settings& settings);

}  // namespace offblas
