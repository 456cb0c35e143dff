// What offblas has measured of the user's devices in the course of their work. It lies in the kernel cache.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace offblas {

struct Measurements {
  std::string device;  // With its driver.
  double start_seconds = 0;
  std::map<std::string, double>
      rates;                       // For each second: of "link", and of a family and precision, as "gemm d".
  std::set<std::string> compiled;  // The programs that the cache should have,
  std::set<std::string> vetted;    // and those that have given a right result.

  bool operator==(const Measurements&) const = default;
};

// Of the device that was measured last, if `device` is empty. Empty if there are none, or the file is
// damaged.
Measurements read_measurements(const std::filesystem::path& cache, const std::string& device);

// Whether any device has been started or compiled for.
bool has_measurements(const std::filesystem::path& cache);

// Adds to what the file has for the device. A failure only costs measuring again.
void keep_measurements(const std::filesystem::path& cache, const Measurements& news) noexcept;

}  // namespace offblas
