// What calls have taken on the user's CPU, for later runs to go by. It lies in the kernel cache.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace offblas {

// The keys are as routing has them. A library's own rate has its key for a routine, and no bytes.
struct CpuTime {
  std::uint64_t routine = 0;
  std::uint64_t shape = 0;
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
};

// Empty if there are none, or the file is damaged.
std::vector<CpuTime> read_cpu_times(const std::filesystem::path& cache);

// These take the place of any with the same keys, and of the oldest. A failure only costs measuring again.
void keep_cpu_times(const std::filesystem::path& cache, std::vector<CpuTime> news) noexcept;

}  // namespace offblas
