// One device, with all that serves it.
#pragma once

#include <fmt/format.h>

#include "database/files.hpp"
#include "offload/engine/kernel_store.hpp"

namespace offblas {

// Station 0 leads: routing goes by it, and only it has resident operands, a spare and compilers. The others
// keep what they measure in folders of their own.
struct Station {
  Station(const Front& front, DeviceUse& use, int number, int cores)
      : experience(folder_for(number, kernel_cache_directory(front.settings().environment))),
        supervisor(front, use, experience, number),
        executor(supervisor, experience),
        kernels(front, supervisor, executor, experience, number == 0 ? cores : 0) {}

  static std::filesystem::path folder_for(int number, const std::filesystem::path& cache) {
    return number == 0 || cache.empty() ? cache : cache / fmt::format("device-{}", number);
  }

  Experience experience;
  Supervisor supervisor;
  Executor executor;
  KernelStore kernels;
  JobThread agent{"offblas-agent",
                  [] { return false; }};  // It stands in for a caller that is busy at another.
  std::atomic<int> callers = 0;
};

}  // namespace offblas
