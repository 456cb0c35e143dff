// Version 1 of the benchmark's JSON. docs/benchmarks.md describes it.
#include "cli/timing.hpp"

#include <fmt/format.h>

#include <fstream>
#include <regex>

#include "core/cost.hpp"
#include "offload/routing/model.hpp"

namespace offblas {

std::vector<Case> BenchOptions::cases() const {
  static const std::regex pattern(R"(([1-9]\d{0,8})(?:x([1-9]\d{0,8})(?:x([1-9]\d{0,8}))?)?)");
  std::vector<Case> all;
  for (const std::string& routine : routines) {
    for (const std::string& size : sizes) {
      std::smatch match;
      if (!std::regex_match(size, match, pattern))
        throw std::invalid_argument("a size is N, MxN or MxNxK, not " + size);
      const Index m = std::stol(match[1]);
      const Index n = match[2].matched ? std::stol(match[2]) : m;
      for (const std::string& letters : options)
        all.push_back({routine, m, n, match[3].matched ? std::stol(match[3]) : n, letters});
    }
  }
  return all;
}

std::vector<double> repeat(const BenchOptions& options, bool cold_counts,
                           const std::function<double()>& run) {
  const double cold = run();
  if (cold_counts && cold > options.seconds) return {cold};
  std::vector<double> times;
  for (double total = 0; std::ssize(times) < options.repetitions && total < options.seconds;)
    total += times.emplace_back(run());
  return times;
}

Json result_of(const Problem& problem, std::vector<double> seconds, double error_share) {
  std::ranges::sort(seconds);
  const Case& what = problem.what();
  return {{"routine", what.routine},
          {"options", what.options},
          {"m", what.m},
          {"n", what.n},
          {"k", what.k},
          {"seconds", median(seconds)},
          {"all_seconds", seconds},
          {"flops", flops(problem.operation())},
          {"bytes", traffic(problem.operation())},
          {"correct", error_share <= 1}};
}

void Results::add(const std::string& library, Json result) {
  if (results_.empty()) {
    fmt::print("{:<16} {:<10} {:<4} {:>18} {:>10} {:>9} {:>8}  check\n", "library", "routine", "", "size",
               "median ms", "TFLOP/s", "GB/s");
  }
  result["library"] = library;
  if (result.contains("failure")) {
    fmt::print("{:<16} {}\n", library, result["failure"].get<std::string>());
  } else {
    const double seconds = result["seconds"];
    fmt::print("{:<16} {:<10} {:<4} {:>18} {:>10.3f} {:>9.3f} {:>8.1f}  {}\n", library,
               result.value("routine", ""), result.value("options", ""),
               fmt::format("{}x{}x{}", result.value("m", 0), result.value("n", 0), result.value("k", 0)),
               seconds * 1e3, result.value("flops", 0.0) / seconds / 1e12,
               result.value("bytes", 0.0) / seconds / 1e9, result["correct"] == true ? "ok" : "WRONG");
  }
  std::fflush(stdout);
  results_.push_back(std::move(result));
}

void Results::name_device(const std::string& name) { device_ = name; }

void Results::add_report(const std::string& library, const Json& report) {
  if (report["device"].is_string()) device_ = report["device"];
  for (const auto& [routine, calls] : report["routines"].items()) {
    fmt::print("{:<16} {:<10} {} calls on the device, {} on the CPU\n", library, routine,
               calls.value("device_calls", 0), calls.value("cpu_calls", 0));
  }
  reports_[library] = report;
}

int Results::finish(const std::string& mode, const BenchOptions& options) const {
  fmt::print("device: {}\n", device_.is_null() ? "none was used by offblas" : device_.get<std::string>());
  if (!options.json.empty()) {
    std::ofstream file(options.json);
    file << Json{{"version", 1},
                 {"mode", mode},
                 {"device", device_},
                 {"results", results_},
                 {"reports", reports_}}
         << std::endl;
    if (!file) throw std::runtime_error("cannot write " + options.json);
  }
  return std::ranges::all_of(results_, [](const Json& result) { return result.value("correct", false); }) ? 0
                                                                                                          : 1;
}

}  // namespace offblas
