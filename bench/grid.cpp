// Routing over a grid of routines and shapes: offblas beside the CPU BLAS alone, in turns in one process.
#include <dlfcn.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "bench/fortran_call.hpp"
#include "cli/worker.hpp"

namespace offblas {
namespace {

constexpr double round_seconds = 1.5e-3;
constexpr double cell_seconds = 0.25;
constexpr size_t least_rounds = 5;
constexpr size_t most_rounds = 15;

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

// Seconds for each call, over as many as fill a round.
double time_round(FortranCall& call, void* function) {
  Index calls = 0;
  double seconds = 0;
  for (Index batch = 1; seconds < round_seconds; batch *= 2) {
    seconds += call.seconds_for(function, batch);
    calls += batch;
  }
  return seconds / static_cast<double>(calls);
}

Json time_cell(const Case& cell, void* alone, void* ours) {
  FortranCall call(cell);
  const std::array functions{dlsym(alone, (cell.routine + "_").c_str()),
                             dlsym(ours, (cell.routine + "_").c_str())};
  call.seconds_for(functions[1], 1);  // Binds the symbol, and may compile.
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  for (double spent = 0;
       ratios.size() < least_rounds || (ratios.size() < most_rounds && spent < cell_seconds);) {
    for (const size_t turn : {ratios.size() % 2, 1 - ratios.size() % 2}) {
      spent += seconds_for([&] { times.at(turn).push_back(time_round(call, functions.at(turn))); });
    }
    ratios.push_back(times[1].back() / times[0].back());
  }
  std::ranges::sort(ratios);
  return {{"alone", median(times[0])},
          {"seconds", median(times[1])},
          {"ratio", median(ratios)},
          {"noise", ratios[ratios.size() * 3 / 4] - ratios[ratios.size() / 4]}};
}

Worker::Handler open_libraries(const std::string& cpu_blas, const std::string& preload,
                               const std::vector<Case>& cells) {
  void* alone = dlopen(cpu_blas.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* ours = dlopen(preload.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (alone == nullptr || ours == nullptr) throw std::runtime_error(dlerror());
  // Start-up is the business of the whole programs.
  FortranCall warm_up({"dgemm", 2048, 2048, 2048, ""});
  for (double spent = 0; spent < 2.5;) spent += warm_up.seconds_for(dlsym(ours, "dgemm_"), 1);
  return [=](const Json& index) { return time_cell(cells.at(index), alone, ours); };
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

  Json results = Json::array();
  for (const Case& cell : cells)
    results.push_back({{"routine", cell.routine}, {"m", cell.m}, {"n", cell.n}, {"k", cell.k}});
  for (const char* mode : {"device", "auto"}) {
    Worker worker([&] {
      setenv("OFFBLAS_MODE", mode, 1);
      if (std::string_view(mode) == "device") setenv("OFFBLAS_REPORT", "stderr", 1);
      return open_libraries(cpu_blas, preload, cells);
    });
    for (size_t index = 0; index < cells.size(); ++index) results[index][mode] = worker.ask(index, INFINITY);
    worker.finish();
  }

  int slower = 0;
  int near_the_best = 0;
  fmt::print("{:<8} {:>20} {:>12} {:>8} {:>8} {:>8}\n", "routine", "size", "alone, us", "auto", "noise",
             "device");
  for (const Json& cell : results) {
    const Json& automatic = cell["auto"];
    const double alone = automatic.at("alone");
    const double ratio = automatic["ratio"];
    const double forced = cell["device"].at("ratio");
    const double allowance = 15e-9 / alone;
    const bool is_slower = ratio - automatic["noise"].get<double>() - allowance > 1.05;
    const bool is_near = ratio - allowance <= 1.2 * std::min(1.0, forced);
    slower += is_slower ? 1 : 0;
    near_the_best += is_near ? 1 : 0;
    fmt::print("{:<8} {:>20} {:>12.4f} {:>8.3f} {:>8.3f} {:>8.3f}{}\n", cell.value("routine", ""),
               fmt::format("{}x{}x{}", cell.value("m", 0), cell.value("n", 0), cell.value("k", 0)),
               alone * 1e6, ratio, automatic.value("noise", 0.0), forced,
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
