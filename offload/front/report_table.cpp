// The report for people: where the time went, what a GPU saved or would save, and why calls stayed on the
// CPU.
#include <cinttypes>

#include "offload/front/model.hpp"
#include "offload/front/report.hpp"

namespace offblas {
namespace {

// A smaller share of the run is lost in the noise of timing it.
constexpr double least_share_worth_saving = 0.05;

double seconds(const Count& nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

struct Totals {
  explicit Totals(const Record& record) : wall(std::max(record.ended - record.began, 1e-3)) {
    record.for_each_routine([&](const RoutineCounts& counts) {
      for (size_t route = 0; route < calls.size(); ++route) calls[route] += counts.calls[route];
      emulated += counts.gains.emulated_calls;
      in_routines += seconds(counts.nanoseconds);
      saved += seconds(counts.gains.saved_nanoseconds);
      estimate += seconds(counts.estimated_saving_nanoseconds);
    });
  }

  bool has(Route route) const { return calls[static_cast<size_t>(route)] > 0; }

  // Where threads or processes were in calls side by side, their times add up to more than the run's.
  double span() const { return std::max(wall, in_routines); }

  std::array<Index, route_names.size()> calls{};
  Index emulated = 0;
  double wall;
  double in_routines = 0;
  double saved = 0;
  double estimate = 0;
};

// Of the calls that hold the most time.
std::array<char, 64> typical_size(const RoutineCounts& counts) {
  const auto* size = std::ranges::max_element(counts.sizes, {}, [](const SizeClass& each) {
    return std::pair(each.nanoseconds.load(), each.calls.load());
  });
  std::array<char, 64> text{};
  for (const Count& side : size->example) {
    const size_t length = std::strlen(text.data());
    if (side > 0)
      std::snprintf(&text[length], text.size() - length, "%s%" PRId64, length > 0 ? "x" : "", side.load());
  }
  return text;
}

void print_routine(std::FILE* file, const RoutineCounts& counts, const Totals& totals) {
  std::fprintf(file, "%-12s %12" PRId64 " %10" PRId64 " %8.3f %10.1f %5.0f%%  %-18s", counts.name.text(),
               counts.device_calls(), counts.cpu_calls(), seconds(counts.nanoseconds),
               static_cast<double>(counts.gains.bytes_moved) / (1 << 20),
               100 * seconds(counts.nanoseconds) / totals.span(), typical_size(counts).data());
  for (size_t route = 1; route < route_names.size(); ++route) {
    if (counts.calls[route] > 0)
      std::fprintf(file, "  %s: %" PRId64, route_names[route].data(), counts.calls[route].load());
  }
  std::fputc('\n', file);
}

// The reasons that a user can do most about come first.
const char* likely_cause(const Totals& totals) {
  if (totals.has(Route::cpu_mode)) return "the mode is cpu";
  for (const Route obstacle : {Route::no_engine, Route::no_worker, Route::no_device, Route::device_failed,
                               Route::no_fp64, Route::memory_cap}) {
    if (totals.has(obstacle)) return explanation_of(obstacle);
  }
  if (totals.has(Route::device_starting)) return "the program ended before the device was ready";
  if (totals.has(Route::cpu_is_faster)) return "the CPU is faster for these calls";
  if (2 * totals.in_routines < totals.wall)
    return "most of the time went to the program's own work, or to routines that offblas does not take";
  if (totals.has(Route::too_little_work)) return "there was too little work to repay starting a device";
  return totals.has(Route::small) ? "every call was too small to gain"
                                  : "no call had work that a device could take";
}

void print_verdict(std::FILE* file, const Totals& totals) {
  std::fprintf(file, "The run took %.2f s, %.0f%% of it in these routines.\n", totals.wall,
               100 * totals.in_routines / totals.span());
  const double to_wall = totals.wall / totals.span();
  if (totals.has(Route::device)) {
    if (totals.saved == 0) return;  // The CPU's speed is not known.
    std::fprintf(file, "The device %s about %.2f s, judged by the CPU's measured speed.\n",
                 totals.saved > 0 ? "saved" : "cost", std::abs(totals.saved) * to_wall);
    return;
  }
  std::fprintf(file, "Nothing was offloaded: %s.\n", likely_cause(totals));
  const double saving = totals.estimate * to_wall - start_seconds;
  if (saving > least_share_worth_saving * totals.wall) {
    std::fprintf(file, "Estimate: a fast GPU would save about %.2f s, or %.0f%% of the run.\n", saving,
                 100 * saving / totals.wall);
  } else {
    std::fputs("Estimate: a fast GPU would not make this run faster.\n", file);
  }
}

}  // namespace

const char* explanation_of(Route route) {
  switch (route) {
    case Route::no_engine: return "OpenCL could not be loaded; `offblas info` says what is missing";
    case Route::no_worker: return "no worker process could be started, or the GPU is in exclusive mode";
    case Route::no_device: return "there is no GPU; `offblas info` says what is missing";
    case Route::device_failed: return "the device failed";
    case Route::no_fp64: return "the device has no double precision";
    case Route::memory_cap: return "the memory cap is too low";
    default: return nullptr;
  }
}

void print_table(std::FILE* file, const Record& record) {
  const DeviceUse& use = record.device_use;
  const int processes = record.processes;
  std::fprintf(file, processes == 1 ? "offblas: process %d" : "offblas: %d processes",
               processes == 1 ? record.process_id : processes);
  if (record.rank_plus_one > 0) std::fprintf(file, ", rank %d", record.rank_plus_one - 1);
  std::fprintf(file, ", device %s\n%-12s %12s %10s %8s %10s %6s  %-18s  %s\n",
               use.named ? use.name.text() : "none", "routine", "device calls", "CPU calls", "seconds",
               "MiB moved", "share", "typical size", "why on the CPU");
  const Totals totals(record);
  record.for_each_routine([&](const RoutineCounts& counts) { print_routine(file, counts, totals); });
  if (use.named) {
    std::fprintf(file,
                 "bytes to the device %" PRId64 ", from it %" PRId64 "\ncache hits %" PRId64
                 ", misses %" PRId64 "\n",
                 use.bytes_up.load(), use.bytes_down.load(), use.cache.hits.load(), use.cache.misses.load());
  }
  if (totals.emulated > 0)
    std::fprintf(file, "Double precision was emulated in %" PRId64 " of the device calls.\n",
                 totals.emulated);
  if (const char* obstacle = use.cache.obstacle.text()) std::fprintf(file, "Not resident: %s.\n", obstacle);
  print_verdict(file, totals);
}

}  // namespace offblas
