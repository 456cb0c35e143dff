// A table of the routines, and the likely reason if nothing was offloaded.
#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace offblas {
namespace {

using Counts = std::map<std::string, long, std::less<>>;

struct Totals {
  long device_calls = 0;
  long cpu_calls = 0;
  double seconds = 0;
  double bytes = 0;
  Counts reasons;
};

// The reasons that a user can do most about come first.
std::string_view likely_cause(const Counts& reasons) {
  constexpr auto causes = std::to_array<std::array<std::string_view, 2>>(
      {{"cpu_mode", "the mode is cpu"},
       {"no_engine", "OpenCL could not be loaded; `offblas info` says what is missing"},
       {"no_device", "there is no GPU; `offblas info` says what is missing"},
       {"device_failed", "the device failed"},
       {"no_fp64", "the device has no double precision"},
       {"memory_cap", "the memory cap is too low"},
       {"forked", "the work was in processes forked after the device had started"},
       {"device_starting", "the program ended before the device was ready"},
       {"cpu_is_faster", "the CPU is faster for these calls"},
       {"too_little_work", "there was too little work to repay starting a device"},
       {"small", "every call was too small to gain"}});
  for (const auto& [reason, cause] : causes) {
    if (reasons.contains(reason)) return cause;
  }
  return "no call had work that a device could take";
}

}  // namespace

std::string summarise_reports(const std::filesystem::path& directory, bool exited) {
  std::map<std::string, Totals> routines;
  std::set<std::string> devices;
  std::set<std::string> obstacles;
  Counts reasons;
  std::set<int> ranks;
  int processes = 0;
  long hits = 0;
  long device_calls = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    const auto report = nlohmann::json::parse(std::ifstream(file.path()), nullptr, false);
    if (!report.is_object()) continue;  // Its process is still writing, or was killed while it did.
    ++processes;
    if (report["rank"].is_number()) ranks.insert(report["rank"].get<int>());
    hits += report["cache"].value("hits", 0L);
    if (const auto& obstacle = report["cache"]["obstacle"]; obstacle.is_string())
      obstacles.insert(obstacle.get<std::string>());
    if (report["device"].is_string()) devices.insert(report["device"].get<std::string>());
    for (const auto& [name, counts] : report["routines"].items()) {
      Totals& totals = routines[name];
      device_calls += counts.value("device_calls", 0L);
      totals.device_calls += counts.value("device_calls", 0L);
      totals.cpu_calls += counts.value("cpu_calls", 0L);
      totals.seconds += counts.value("nanoseconds", 0.0) / 1e9;
      totals.bytes += counts.value("bytes_moved", 0.0);
      for (const auto& [reason, calls] : counts["cpu_reasons"].items()) {
        totals.reasons[reason] += calls.get<long>();
        reasons[reason] += calls.get<long>();
      }
    }
  }
  if (processes == 0 && !exited) return "offblas: a signal ended the program before it could report\n";
  if (processes == 0) {
    return "offblas: no BLAS call was seen. The program made none, has its BLAS linked in statically, called "
           "only\n"
           "LAPACK routines that OpenBLAS or MKL serve internally, or left through _exit.\n";
  }

  std::string text =
      fmt::format("offblas: {}{} process{}, device {}, {} cache hits\n",
                  ranks.empty() ? "" : fmt::format("rank {}, ", fmt::join(ranks, " ")), processes,
                  processes == 1 ? "" : "es",
                  devices.empty() ? "none" : fmt::format("{}", fmt::join(devices, ", ")), hits);
  text += fmt::format("{:<20} {:>12} {:>12} {:>9} {:>10}  why on the CPU\n", "routine", "device calls",
                      "CPU calls", "seconds", "MiB moved");
  for (const auto& [name, totals] : routines) {
    text += fmt::format("{:<20} {:>12} {:>12} {:>9.3f} {:>10.1f}", name, totals.device_calls,
                        totals.cpu_calls, totals.seconds, totals.bytes / (1 << 20));
    for (const auto& [reason, calls] : totals.reasons) text += fmt::format("  {}: {}", reason, calls);
    text += '\n';
  }
  for (const std::string& obstacle : obstacles) text += fmt::format("Not resident: {}.\n", obstacle);
  return device_calls > 0 ? text : text + fmt::format("Nothing was offloaded: {}.\n", likely_cause(reasons));
}

}  // namespace offblas
