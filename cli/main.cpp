// The command line of `offblas`.
#include "cli/bench_flags.hpp"
#include "cli/commands.hpp"
#include "database/family.hpp"
#include "driver/opencl/opencl.hpp"

static void add_precisions(CLI::App& command, std::vector<std::string>& precisions) {
  command.add_option("--precision", precisions, "Only these")
      ->delimiter(',')
      ->transform(CLI::IsMember({"h", "s", "d", "c", "z"}, CLI::ignore_case));
}

int main(int count, char** arguments) try {
  using namespace offblas;
  CLI::App app("A drop-in BLAS that runs on OpenCL devices", "offblas");
  app.set_version_flag("--version", "offblas " OFFBLAS_VERSION);
  app.require_subcommand(1);
  int status = 0;

  // Listed for the help alone: the launcher serves it.
  app.add_subcommand("run", "Run a program with its BLAS calls offloaded");

  app.add_subcommand("info", "Show the devices, the CPU BLAS and where the parameters come from")
      ->callback([&] { status = info(); });

  std::vector<std::string> wanted;
  auto* preparer = app.add_subcommand(
      "prepare", "Compile and check the device's kernels now, so that no program waits for them");
  add_precisions(*preparer, wanted);
  preparer->callback([&] { status = prepare_device(wanted); });

  BenchOptions timing;
  std::vector<std::string> libraries;
  bool resident = false;
  auto* bench = app.add_subcommand("bench", "Time BLAS libraries side by side, checking each result");
  auto* listed = bench->add_option(
      "libraries", libraries, "Each is [LABEL=]PATH[,VARIABLE=VALUE]... (default: offblas, on the device)");
  bench->add_flag("--resident", resident, "Time the kernels alone, on data already on the device")
      ->excludes(listed);
  add_bench_flags(*bench, timing);
  bench->callback([&] { status = resident ? bench_resident(timing) : bench_libraries(libraries, timing); });

  TuneOptions tuning;
  std::vector<std::string> kernels(family_names.begin(), family_names.end());
  kernels.emplace_back("link");
  auto* tuner =
      app.add_subcommand("tune", "Search for the device's best parameters, and save them for this user");
  tuner->add_option("--kernel", tuning.kernels, "Only these")
      ->delimiter(',')
      ->transform(CLI::IsMember(kernels, CLI::ignore_case));
  add_precisions(*tuner, tuning.precisions);
  tuner->add_option("--seconds", tuning.seconds, "The time to spend in all")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  tuner->add_flag("--from-scratch", tuning.from_scratch,
                  "Start from the global default, not from what is known of the device");
  tuner->add_option("--output", tuning.output, "Write here, not to the user's tuning directory");
  tuner->add_flag("--verbose", tuning.verbose, "Show every candidate");
  tuner->callback([&] { status = tune(tuning); });

  std::vector<std::filesystem::path> files;
  std::filesystem::path database = "database/devices";
  auto* merger = app.add_subcommand(
      "merge", "Add tuning files to a source tree's database, and derive its defaults anew");
  merger->add_option("files", files, "Files that `offblas tune` wrote");
  merger->add_option("--database", database, "The database's directory")->capture_default_str();
  merger->callback([&] { status = merge(files, database); });

  CLI11_PARSE(app, count, arguments);
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "offblas: %s\n", offblas::explain(error).c_str());
  return 1;
}
