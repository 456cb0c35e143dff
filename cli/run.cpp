// Without a report this process becomes the program. With one, it stays to pass signals on and to report.
#include "cli/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <span>

#include "cli/books.hpp"
#include "cli/relay.hpp"
#include "database/files.hpp"
#include "database/measurements.hpp"
#include "driver/remote/worker_process.hpp"
#include "offload/front/report.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

CLI::Option* add_setting(CLI::App& app, const char* flag, const char* variable, const char* help) {
  const auto apply = [=](const std::string& value) {
    Settings checked;
    if (const char* allowed = apply_setting(checked, variable, value)) {
      throw CLI::ValidationError(flag, fmt::format("expected {}", allowed));
    }
    setenv(variable, value.c_str(), 1);
  };
  return app.add_option_function<std::string>(flag, apply, fmt::format("{} ({})", help, variable));
}

void prepend(const char* variable, const std::string& entry) {
  const char* old = std::getenv(variable);
  setenv(variable, old != nullptr && old[0] != '\0' ? (entry + ":" + old).c_str() : entry.c_str(), 1);
}

// Ours goes last. AddressSanitizer wants to be first, for the sake of functions that we do not define.
void add_preload(const fs::path& preload) {
  std::string entry = preload.string();
  if (entry.find(':') != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "cannot preload {}, since the dynamic linker ends a path at a colon. Move the installation.", entry));
  }
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  if (entry.find(' ') != std::string::npos) {  // LD_PRELOAD splits at spaces, and the search path does not.
    prepend("LD_LIBRARY_PATH", preload.parent_path().string());
    entry = preload.filename().string();
  }
  const char* old = std::getenv("LD_PRELOAD");
  const std::string others = old != nullptr ? old : "";
  setenv("LD_PRELOAD", entry.c_str(), 1);
  if (!others.empty()) prepend("LD_PRELOAD", others);
}

// Julia asks its BLAS for each function by name, so a preload alone does not reach it. Juliaup's channel has
// to stay the first argument.
std::vector<char*> with_julias_option(std::span<char*> given, std::string& option) {
  std::vector<char*> command(given.begin(), given.end());
  const std::string name = fs::path(command[0]).filename();
  const bool has_channel = command.size() > 1 && command[1][0] == '+';
  if (name == "julia" || (name.starts_with("julia-") && std::isdigit(name[6]) != 0))
    command.insert(command.begin() + (has_channel ? 2 : 1), option.data());
  command.push_back(nullptr);
  return command;
}

// With an empty cache, `auto` would wait for compilers, and a worker has started long before they end.
bool may_gain_by_a_spare(const Settings& settings) {
  return may_have_a_device(settings) &&
         (settings.mode == Mode::device || has_measurements(kernel_cache_directory()));
}

// The driver then starts while the program does.
void leave_spare_worker(const fs::path& worker) try {
  WorkerProcess::leave_spare(worker);
} catch (const std::system_error&) {
  // The program starts its own, or says why it cannot.
}

// Returns a shell's status for a command that cannot be run.
int become(char** command) {
  execvp(command[0], command);
  const int error = errno;
  fmt::print(stderr, "offblas: cannot run {}: {}\n", command[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

int run_with_report(char** command, const Settings::Text& report, bool adds_a_table) {
  Books books(report, adds_a_table);
  const int status = run_as_child([&] { return become(command); }, [&] { books.update(); });
  books.close();
  std::fflush(stdout);
  return end_alike(status);
}

}  // namespace

int run_program(const fs::path& preload, int count, char** arguments) {
  CLI::App app("Run a program with its BLAS calls offloaded: offblas run [OPTIONS] -- PROGRAM [ARGUMENTS]",
               "offblas run");
  app.set_version_flag("--version", "offblas " OFFBLAS_VERSION);
  add_setting(app, "--mode", "OFFBLAS_MODE", "auto, device or cpu");
  add_setting(app, "--min-flops", "OFFBLAS_MIN_FLOPS", "Smaller calls stay on the CPU");
  add_setting(app, "--device", "OFFBLAS_DEVICE", "An index, part of a name, gpu or cpu");
  add_setting(app, "--cpu-blas", "OFFBLAS_CPU_BLAS", "The library for calls that stay on the CPU");
  add_setting(app, "--memory", "OFFBLAS_MEMORY", "A cap on device memory, such as 8G");
  add_setting(app, "--cache", "OFFBLAS_CACHE", "auto, off or verify");
  add_setting(app, "--fp64", "OFFBLAS_FP64", "auto, native or emulated");
  add_setting(app, "--numpy", "OFFBLAS_NUMPY", "auto, or off to leave NumPy's loops alone");
  auto* to_file = add_setting(app, "--report-file", "OFFBLAS_REPORT",
                              "Write JSON here; %p is the process id, %r the MPI rank");
  bool report = false;
  app.add_flag("--report", report, "Print what was offloaded, and why the rest was not");

  // What follows the dashes is never parsed.
  char** dashes = std::find(arguments, arguments + count, std::string_view("--"));
  try {
    if (dashes + 1 >= arguments + count) app.allow_extras();
    app.parse(static_cast<int>(dashes - arguments), arguments);
    if (dashes + 1 >= arguments + count) throw CLI::RequiredError("-- PROGRAM");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  add_preload(preload);
  if (report && to_file->empty()) setenv("OFFBLAS_REPORT", "stderr", 1);
  // An outer `offblas run` adds up this program's counts too, unless it was asked for a report of its own.
  const bool is_counted = !report && to_file->empty() && std::getenv(ledger_variable) != nullptr;
  Settings settings;  // The program says what is wrong with any of them.
  for (const char* name : {"OFFBLAS_REPORT", "OFFBLAS_MODE", "OFFBLAS_DEVICE"}) {
    if (const char* value = std::getenv(name)) apply_setting(settings, name, value);
  }
  if (may_gain_by_a_spare(settings))
    leave_spare_worker(preload.parent_path() / "offblas" / OFFBLAS_WORKER_FILE);
  std::string julias_option = "--load=" + (preload.parent_path() / "offblas/offblas.jl").string();
  std::vector<char*> command = with_julias_option({dashes + 1, arguments + count}, julias_option);
  return is_counted || settings.report[0] == '\0'
             ? become(command.data())
             : run_with_report(command.data(), settings.report,
                               report && stream_named(settings.report) == nullptr);
}

}  // namespace offblas
