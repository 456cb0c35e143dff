// This process's place in an MPI job, as its launcher tells it. Part of the front: libc only.
#pragma once

#include <optional>

namespace offblas {

struct Ranks {
  std::optional<int> global;  // Empty outside a job.
  int local = 0;              // Among the job's processes on this node,
  int local_count = 1;        // of which there are this many.
};

// `variable` is getenv, or stands in for it.
Ranks read_ranks(const char* (*variable)(const char*));

}  // namespace offblas
