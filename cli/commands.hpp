// The commands of `offblas`. Each returns the exit status, or throws with a one-line cause.
#pragma once

#include <filesystem>

#include "cli/timing.hpp"

namespace offblas {

// Each library is [LABEL=]PATH[,VARIABLE=VALUE]...
int bench_libraries(std::vector<std::string> libraries, const BenchOptions& options);
int bench_resident(const BenchOptions& options);

int info();

// In all precisions, if none is chosen.
int prepare_device(const std::vector<std::string>& wanted);

struct TuneOptions {
  std::vector<std::string> kernels;     // Families, or "link". All if empty.
  std::vector<std::string> precisions;  // All if empty.
  double seconds = 300;
  bool from_scratch = false;
  bool verbose = false;
  std::filesystem::path output;
};

int tune(const TuneOptions& options);

int merge(const std::vector<std::filesystem::path>& files, const std::filesystem::path& directory);

// Where the preload is: one directory above this program.
inline std::filesystem::path library_directory() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

}  // namespace offblas
