// The report for people: where the time went, what a GPU saved or would save, and why calls stayed on the
// CPU.
#include <algorithm>
#include <cinttypes>
#include <functional>
#include <span>

#include "offload/front/report.hpp"

namespace offblas {
namespace {

// A smaller share of the run is lost in the noise of timing it.
constexpr double least_share_worth_saving = 0.05;

// A routine with less of the time in calls has no row of its own, unless it ran on the device.
constexpr double least_share_of_a_row = 0.01;

// Any run spends some of its time on starting, and on its own work.
constexpr double least_unseen_share_worth_naming = 0.25;

// Of an H100's driver. `offblas run` begins it with the program.
constexpr double usual_start_seconds = 0.4;

double seconds(Index nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

struct Totals {
  explicit Totals(const Record& record)
      : wall(std::max(record.ended - record.began, 1e-3)),
        busy(std::min(wall, seconds(record.activity.busy_nanoseconds(nanoseconds_now())))) {
    double of_all_threads = 0;
    record.for_each_routine([&](const RoutineCounts& counts) {
      std::ranges::transform(calls, record.routes_of(counts), calls.begin(), std::plus());
      emulated += counts.gains.emulated_calls;
      of_all_threads += seconds(counts.nanoseconds);
      in_large_calls += seconds(counts.large_wall_nanoseconds);
      saved += seconds(counts.gains.saved_nanoseconds);
      estimate += seconds(counts.estimated_saving_nanoseconds);
    });
    estimate -=
        std::clamp(record.began + usual_start_seconds - record.first_large_call, 0.0, usual_start_seconds);
    if (of_all_threads > busy) saved *= busy / of_all_threads;
  }

  bool has(Route route) const { return calls[static_cast<size_t>(route)] > 0; }
  double percent(double time) const { return 100 * time / wall; }

  std::array<Index, route_names.size()> calls{};
  Index emulated = 0;
  double wall;
  double busy;
  double in_large_calls = 0;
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

// Of one routine, or of several.
struct Row {
  void add(const Record& record, const RoutineCounts& counts) {
    std::ranges::transform(routes, record.routes_of(counts), routes.begin(), std::plus());
    cpu_calls += counts.cpu_calls();
    nanoseconds += counts.wall_nanoseconds;
    bytes += counts.gains.bytes_moved;
  }

  void print(std::FILE* file, const char* name, const char* size, const Totals& totals) const {
    std::fprintf(file, "%-14s %10" PRId64 " %10" PRId64 " %8.3f %10.1f %5.0f%%  %-18s", name, routes[0],
                 cpu_calls, seconds(nanoseconds), static_cast<double>(bytes) / (1 << 20),
                 totals.percent(seconds(nanoseconds)), size);
    for (size_t route = 1; route < routes.size(); ++route) {
      if (routes[route] > 0) std::fprintf(file, "  %s: %" PRId64, route_names[route].data(), routes[route]);
    }
    std::fputc('\n', file);
  }

  std::array<Index, route_names.size()> routes{};
  Index cpu_calls = 0;
  Index nanoseconds = 0;
  Index bytes = 0;
};

void print_rows(std::FILE* file, const Record& record, const Totals& totals) {
  std::fprintf(file, "\n%-12s %12s %10s %8s %10s %6s  %-18s  %s\n", "routine", "device calls", "CPU calls",
               "seconds", "MiB moved", "share", "typical size", "why on the CPU");
  // Threads may still be counting, so the order goes by a copy of the times.
  std::array<std::pair<Index, const RoutineCounts*>, Record::most_routines> shown;
  auto* end = shown.begin();
  Row others;
  int other_count = 0;
  record.for_each_routine([&](const RoutineCounts& counts) {
    if (counts.device_calls() > 0 || seconds(counts.wall_nanoseconds) >= least_share_of_a_row * totals.busy) {
      *end++ = {counts.wall_nanoseconds, &counts};
    } else {
      others.add(record, counts);
      ++other_count;
    }
  });
  std::sort(shown.begin(), end, std::greater());
  for (const auto& [time, counts] : std::span(shown.begin(), end)) {
    Row row;
    row.add(record, *counts);
    row.print(file, counts->name.text(), typical_size(*counts).data(), totals);
  }
  std::array<char, 24> name{};
  std::snprintf(name.data(), name.size(), other_count == 1 ? "%d other" : "%d others", other_count);
  if (other_count > 0) others.print(file, name.data(), "", totals);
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
  if (totals.has(Route::too_little_work)) return "there was too little work to repay starting a device";
  return totals.has(Route::small) ? "every call was too small to gain"
                                  : "no call had work that a device could take";
}

void print_estimate(std::FILE* file, const Totals& totals) {
  std::fprintf(file, "Nothing was offloaded: %s.\n", likely_cause(totals));
  if (totals.estimate > least_share_worth_saving * totals.wall) {
    std::fprintf(file, "Estimate: a fast GPU would save about %.2f s, or %.0f%% of the run.\n",
                 totals.estimate, totals.percent(totals.estimate));
  } else {
    std::fputs("Estimate: a fast GPU would save next to nothing on the calls that were seen.\n", file);
  }
}

void print_verdict(std::FILE* file, const Totals& totals) {
  std::fprintf(
      file,
      "The run took %.2f s, %.0f%% of it in these routines and %.0f%% in calls large enough to offload.\n",
      totals.wall, totals.percent(totals.busy), totals.percent(totals.in_large_calls));
  if (!totals.has(Route::device)) {
    print_estimate(file, totals);
  } else if (totals.saved != 0) {  // Otherwise the CPU's speed is not known.
    std::fprintf(file, "The device %s about %.2f s, judged by the CPU's measured speed.\n",
                 totals.saved > 0 ? "saved" : "cost", std::abs(totals.saved));
  }
  if (const double unseen = totals.wall - totals.busy;
      unseen >= least_unseen_share_worth_naming * totals.wall)
    std::fprintf(
        file,
        "offblas could not see into the other %.0f%% of the run; docs/unseen.md says what that can be.\n",
        totals.percent(unseen));
}

}  // namespace

const char* explanation_of(Route route) {
  switch (route) {
    case Route::no_engine: return "OpenCL could not be loaded; `offblas info` says what is missing";
    case Route::no_worker: return "no worker process could be started, or the GPU is in exclusive mode";
    case Route::no_device: return "there is no GPU; `offblas info` says what is missing";
    case Route::device_failed: return "the device failed";
    case Route::no_fp64: return "the device has no double precision";
    case Route::memory_cap: return "the memory cap, the host's free memory or `ulimit -v` is too low";
    default: return nullptr;
  }
}

void print_table(std::FILE* file, const Record& record) {
  DeviceUse use;
  record.sum_uses(use);
  const int processes = record.processes;
  std::fprintf(file, processes == 1 ? "offblas: process %d" : "offblas: %d processes",
               processes == 1 ? record.process_id : processes);
  if (record.rank_plus_one > 0) std::fprintf(file, ", rank %d", record.rank_plus_one - 1);
  std::fprintf(file, ", device %s\n", use.named ? use.name.text() : "none");
  const Totals totals(record);
  print_verdict(file, totals);
  print_rows(file, record, totals);
  for (const DeviceUse& each : record.device_uses) {
    if (!each.named || !record.device_uses[1].named) continue;
    std::fprintf(file, "device %d, %s: %.1f MiB moved\n", each.index, each.name.text(),
                 static_cast<double>(each.bytes_up + each.bytes_down) / (1 << 20));
  }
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
  if (const char* obstacle = record.numpy_obstacle.text())
    std::fprintf(file, "NumPy's loops were left alone: %s.\n", obstacle);
}

}  // namespace offblas
