// Naming the CPU's libraries alike in every run, timing them, and carrying their speeds from run to run.
#pragma once

#include <mutex>

#include "database/cpu_times.hpp"
#include "offload/routing/beliefs.hpp"
#include "offload/run/workload.hpp"

namespace offblas {

// Safe from any thread.
class CallNamer {
 public:
  CallNamer();

  // All but what is resident, or could be.
  Call describe(const Workload& load, const Cpu& cpu);

 private:
  std::uint64_t key_of_file(const char* file);

  std::string processor_;
  std::mutex mutex_;
  std::map<const char*, std::uint64_t> files_;
};

// The flops a second of the library's GEMM, at a small share of the cost of this call.
double probe(const Cpu& cpu, const Workload& load);

// Roughly what the call will take. This wakes none of the library's threads, which can cost a probe several
// hundredths of a second.
double seconds_at_a_glance(const Cpu& cpu, const Workload& load, int cores);

// Only what has been measured is kept.
class CpuMemory {
 public:
  explicit CpuMemory(std::filesystem::path cache) : cache_(std::move(cache)) {}

  // The first two need the beliefs' lock, and the third should not have it.
  void recall(Beliefs& beliefs);

  // What is worth keeping now, after the CPU has worked for so much longer.
  std::vector<CpuTime> news(const Beliefs& beliefs, double seconds);
  void keep(std::vector<CpuTime> news) const;

 private:
  std::filesystem::path cache_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, double> kept_paces_;
  double seconds_worked_ = 0;
};

}  // namespace offblas
