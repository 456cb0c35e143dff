// The flags that say what to time, for `offblas bench` and for the peers' benchmark.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/timing.hpp"

namespace offblas {

inline void add_bench_flags(CLI::App& app, BenchOptions& options) {
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    app.add_option(name, list, help)->delimiter(',')->allow_extra_args(false)->capture_default_str();
  };
  add_list("--routines", options.routines, "Routines, such as dgemm,ztrsm");
  add_list("--sizes", options.sizes, "Sizes, each N, MxN or MxNxK");
  add_list("--options", options.options, "The routines' option letters, such as NN,TN");
  app.add_option("--repetitions", options.repetitions, "The most timed runs of a case")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--seconds", options.seconds, "Stop repeating a case after this long")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--json", options.json, "Write the results to this file too");
}

}  // namespace offblas
