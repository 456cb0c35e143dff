// Routing over a grid of routines and shapes: offblas beside the CPU BLAS alone, in turns in one process.
#include <dlfcn.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "bench/fortran_call.hpp"
#include "cli/timing.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

// Calls that routing may learn from before a cell is timed.
constexpr int most_learning_calls = 16;
constexpr double most_learning_seconds = 0.08;

// Each side follows each other equally often: one that has just run leaves threads spinning.
constexpr std::array<std::array<size_t, 3>, 2> turns{{{0, 1, 2}, {0, 2, 1}}};
constexpr double round_seconds = 1.5e-3;
constexpr double cell_seconds = 0.2;
constexpr size_t least_rounds = 6;
constexpr size_t most_rounds = 12;

std::vector<Case> blas_cells() {
  std::vector<Case> cells;
  const auto add = [&](std::initializer_list<const char*> routines,
                       std::initializer_list<std::array<Index, 3>> shapes) {
    for (const char* routine : routines) {
      for (const auto& [m, n, k] : shapes) cells.push_back({routine, m, n, k, ""});
    }
  };
  add({"ddot", "daxpy", "dscal", "dnrm2", "idamax", "dcopy", "sdot", "zaxpy"},
      {{8, 1, 1}, {1000, 1, 1}, {100000, 1, 1}, {1000000, 1, 1}, {8000000, 1, 1}});
  add({"dgemv", "sgemv", "zgemv", "dger"},
      {{8, 8, 1}, {200, 200, 1}, {1000, 1000, 1}, {3000, 3000, 1}, {200000, 32, 1}, {32, 200000, 1}});
  add({"dsymv", "dtrmv", "dtrsv"}, {{8, 8, 1}, {200, 200, 1}, {1000, 1000, 1}, {3000, 3000, 1}});
  add({"dgemm", "sgemm", "zgemm", "cgemm"}, {{8, 8, 8},
                                             {32, 32, 32},
                                             {96, 96, 96},
                                             {160, 160, 160},
                                             {256, 256, 256},
                                             {512, 512, 512},
                                             {768, 768, 768},
                                             {1024, 1024, 1024},
                                             {2048, 2048, 2048},
                                             {20000, 8, 500},
                                             {10000, 60, 500},
                                             {60, 10000, 500},
                                             {64, 256, 500},
                                             {200, 512, 512},
                                             {2500, 2500, 8},
                                             {2500, 2500, 64},
                                             {16, 16, 200000},
                                             {64, 64, 100000},
                                             {256, 256, 30000}});
  add({"dsyrk", "dsyr2k", "dsymm", "dtrmm", "dtrsm", "strsm"}, {{8, 8, 8},
                                                                {64, 64, 64},
                                                                {256, 256, 256},
                                                                {512, 512, 512},
                                                                {1024, 1024, 1024},
                                                                {2048, 2048, 2048},
                                                                {2500, 16, 16},
                                                                {64, 50000, 50000},
                                                                {400, 8000, 8000}});
  return cells;
}

std::vector<Case> lapack_cells() {
  std::vector<Case> cells;
  for (const char* routine : {"dgetrf", "dgesv", "dpotrf", "dgeqrf"}) {
    for (const Index n : {16, 32, 64, 128, 256, 384, 512, 768, 1024, 2048})
      cells.push_back({routine, n, n, 1, ""});
  }
  return cells;
}

// Seconds for each call, over as many as fill a round. A short one is left out first, while the side takes
// over.
double time_round(FortranCall& call, void* function) {
  if (const double first = call.seconds_for(function, 1); first > 4 * round_seconds) return first;
  Index calls = 0;
  double seconds = 0;
  for (Index batch = 1; seconds < round_seconds; batch *= 2) {
    seconds += call.seconds_for(function, batch);
    calls += batch;
  }
  return seconds / static_cast<double>(calls);
}

// The CPU BLAS alone, offblas as it comes, and offblas forced to the device.
using Libraries = std::array<void*, 3>;

double spread(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() * 3 / 4] - values[values.size() / 4];
}

Json time_cell(const Case& cell, const Libraries& libraries) {
  FortranCall call(cell);
  const auto function = [&](size_t side) { return dlsym(libraries.at(side), (cell.routine + "_").c_str()); };
  call.seconds_for(function(2), 1);  // May compile.
  double learning_seconds = 0;
  for (int calls = 0; calls < most_learning_calls && (calls < 2 || learning_seconds < most_learning_seconds);
       ++calls)
    learning_seconds += call.seconds_for(function(1), 1);

  std::array<std::vector<double>, 3> times;
  std::array<std::vector<double>, 3> ratios;
  double spent = 0;
  for (size_t round = 0; round < least_rounds || (round < most_rounds && spent < cell_seconds); ++round) {
    for (const size_t side : turns.at(round % turns.size()))
      spent += seconds_for([&] { times.at(side).push_back(time_round(call, function(side))); });
    for (const size_t side : {1, 2}) ratios.at(side).push_back(times.at(side).back() / times[0].back());
  }
  return {{"routine", cell.routine},
          {"m", cell.m},
          {"n", cell.n},
          {"k", cell.k},
          {"alone", median(times[0])},
          {"auto", median(ratios[1])},
          {"noise", spread(ratios[1])},
          {"device", median(ratios[2])}};
}

void* open_library(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

// Start-up is the business of the whole programs. A copy of the libraries has its own settings and device.
Libraries open_libraries(const fs::path& cpu_blas, const fs::path& preload) {
  FortranCall warm_up({"dgemm", 2048, 2048, 2048, ""});
  Libraries libraries{open_library(cpu_blas), open_library(preload)};
  for (double spent = 0; spent < 2.5;) spent += warm_up.seconds_for(dlsym(libraries[1], "dgemm_"), 1);

  std::string copy = fs::temp_directory_path() / "offblas-grid-XXXXXX";
  fs::copy(preload.parent_path(), mkdtemp(copy.data()), fs::copy_options::recursive);
  setenv("OFFBLAS_MODE", "device", 1);
  setenv("OFFBLAS_CACHE", "off", 1);
  setenv("OFFBLAS_REPORT", "stderr", 1);
  libraries[2] = open_library(copy / preload.filename());
  warm_up.seconds_for(dlsym(libraries[2], "dgemm_"), 1);
  fs::remove_all(copy);
  return libraries;
}

int run(int count, char** arguments) {
  CLI::App app("Time offblas in auto and in device mode, each beside the CPU BLAS alone");
  std::string preload;
  std::string cpu_blas;
  std::string json;
  std::string only;
  bool lapack = false;
  app.add_option("preload", preload, "liboffblas.so")->required();
  app.add_option("cpu-blas", cpu_blas, "The library to compare with, and to forward to")->required();
  app.add_option("--json", json, "Write every cell to this file");
  app.add_option("--only", only, "Only the routines with this in their names");
  app.add_flag("--lapack", lapack, "The factorisations, and not the BLAS");
  CLI11_PARSE(app, count, arguments);
  std::vector<Case> cells = lapack ? lapack_cells() : blas_cells();
  std::erase_if(cells, [&](const Case& cell) { return cell.routine.find(only) == std::string::npos; });

  const Libraries libraries = open_libraries(cpu_blas, preload);
  Json results = Json::array();
  int slower = 0;
  int near_the_best = 0;
  fmt::print("{:<8} {:>20} {:>12} {:>8} {:>8} {:>8}\n", "routine", "size", "alone, us", "auto", "noise",
             "device");
  for (const Case& wanted : cells) {
    const Json cell = results.emplace_back(time_cell(wanted, libraries));
    const double alone = cell["alone"];
    const double ratio = cell["auto"];
    const double forced = cell["device"];
    const double allowance = 15e-9 / alone;
    const bool is_slower = ratio - cell["noise"].get<double>() - allowance > 1.05;
    const bool is_near = ratio - allowance <= 1.2 * std::min(1.0, forced);
    slower += is_slower ? 1 : 0;
    near_the_best += is_near ? 1 : 0;
    fmt::print("{:<8} {:>20} {:>12.4f} {:>8.3f} {:>8.3f} {:>8.3f}{}\n", cell.value("routine", ""),
               fmt::format("{}x{}x{}", cell.value("m", 0), cell.value("n", 0), cell.value("k", 0)),
               alone * 1e6, ratio, cell.value("noise", 0.0), forced,
               is_slower ? "  SLOWER"
               : is_near ? ""
                         : "  not the best");
  }
  fmt::print("{} cells: {} over 5% slower than the CPU BLAS alone, {} within 20% of the better side\n",
             cells.size(), slower, near_the_best);
  if (!json.empty()) std::ofstream(json) << Json{{"version", 1}, {"cells", results}} << '\n';
  return 0;
}

}  // namespace
}  // namespace offblas

int main(int count, char** arguments) { return offblas::run(count, arguments); }
