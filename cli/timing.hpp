// Timing a piece of work, and the results of a benchmark as a table and as JSON.
#pragma once

#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/problem.hpp"

namespace offblas {

using Json = nlohmann::json;

double seconds_for(auto&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

struct BenchOptions {
  std::vector<std::string> routines{"dgemm"};
  std::vector<std::string> sizes{"1024", "2048"};
  std::vector<std::string> options{""};
  int repetitions = 9;
  double seconds = 5;  // For each case: repetitions stop once they have taken this long.
  std::string json;

  // Every combination. Throws std::invalid_argument for a bad size.
  std::vector<Case> cases() const;
};

// The times of up to `repetitions` runs, after one that warms up. If that takes longer than all of them may,
// and `cold_counts`, its time is the only one.
std::vector<double> repeat(const BenchOptions& options, bool cold_counts, const std::function<double()>& run);

Json result_of(const Problem& problem, std::vector<double> seconds, double error_share);

// Prints each result as it comes, and writes them all as JSON at the end.
class Results {
 public:
  void add(const std::string& library, Json result);
  void name_device(const std::string& name);

  // What offblas says it did, which shows whether its figures are the device's.
  void add_report(const std::string& library, const Json& report);

  // Returns the exit status: 1 if any result was wrong or missing.
  int finish(const std::string& mode, const BenchOptions& options) const;

 private:
  Json results_ = Json::array();
  Json reports_ = Json::object();
  Json device_;
};

}  // namespace offblas
