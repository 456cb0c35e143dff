// `offblas bench`: BLAS libraries from host arrays, or our kernels on resident data.
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/resident.hpp"
#include "cli/worker.hpp"
#include "core/blas/routines.hpp"
#include "database/files.hpp"
#include "offload/front/settings.hpp"

namespace offblas {
namespace {

struct Library {
  explicit Library(const std::string& text) {
    std::istringstream fields(text);
    std::getline(fields, path, ',');
    const size_t equals = path.find('=');
    label = equals == std::string::npos ? std::filesystem::path(path).filename().string()
                                        : path.substr(0, equals);
    path.erase(0, equals + 1);
    for (std::string variable; std::getline(fields, variable, ',');) environment.push_back(variable);
  }

  std::string label;
  std::string path;
  std::vector<std::string> environment;
};

Json time_library(void* library, const Case& wanted, const BenchOptions& options) {
  Problem problem(wanted);
  void* function = dlsym(library, (wanted.routine + "_").c_str());
  if (function == nullptr) throw std::runtime_error("it has no " + wanted.routine + "_");
  // The same routine at a small size comes first, so that a run which counts never includes start-up.
  Problem({wanted.routine, 512, 512, 512, wanted.options}).call(function);
  // Predicting is slow, so the warm-up and the first timed run stand for the rest.
  double error_share = 0;
  int runs = 0;
  const auto times = repeat(options, true, [&] {
    const bool checked = runs++ < 2;
    problem.refill();
    if (checked) problem.predict();
    const double seconds = seconds_for([&] { problem.call(function); });
    if (checked && error_share <= 1) error_share = problem.error_share();
    return seconds;
  });
  Json result = result_of(problem, times, error_share);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  result["peak_bytes_beyond_operands"] = usage.ru_maxrss * 1024 - problem.operand_bytes();
  return result;
}

// The device's own copy, which bounds every kernel that streams.
Json time_device_copy(Queue& queue, const BenchOptions& options) {
  const Index bytes = std::min(Index{1} << 30, queue.device().info().largest_buffer / 4);
  OpenclDriver& driver = opencl_of(queue);
  const std::array buffers{Buffer(driver, bytes), Buffer(driver, bytes)};
  const cl::Buffer& from = driver.handle(buffers[0].id());
  const cl::Buffer& to = driver.handle(buffers[1].id());
  driver.handle(queue.id()).enqueueFillBuffer(from, cl_uint{0x3f9d70a4}, 0, bytes);
  const auto times = repeat(options, false, [&] {
    return ResidentProblem::seconds(
        queue, [&] { driver.handle(queue.id()).enqueueCopyBuffer(from, to, 0, 0, bytes); });
  });
  cl_uint last = 0;
  driver.handle(queue.id()).enqueueReadBuffer(to, CL_TRUE, bytes - sizeof last, sizeof last, &last);
  return {{"routine", "copy"},
          {"seconds", median(times)},
          {"all_seconds", times},
          {"bytes", 2 * bytes},
          {"correct", last == 0x3f9d70a4}};
}

}  // namespace

int bench_libraries(std::vector<std::string> libraries, const BenchOptions& options) {
  if (libraries.empty())
    libraries = {"offblas=" + (library_directory() / "liboffblas.so").string() + ",OFFBLAS_MODE=device"};
  const std::vector<Case> cases = options.cases();
  std::string report = std::filesystem::temp_directory_path() / "offblas-bench-XXXXXX";
  close(mkstemp(report.data()));
  Results results;
  for (const Library& library : std::vector<Library>(libraries.begin(), libraries.end())) {
    // A process for each library keeps their threads, settings and symbols apart.
    Worker worker([&]() -> Worker::Handler {
      setenv("OFFBLAS_REPORT", report.c_str(), 1);
      for (const std::string& variable : library.environment) putenv(strdup(variable.c_str()));
      void* handle = dlopen(library.path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle == nullptr) throw std::runtime_error(dlerror());
      return [&, handle](const Json& index) { return time_library(handle, cases.at(index), options); };
    });
    for (size_t index = 0; index < cases.size(); ++index)
      results.add(library.label, worker.ask(index, INFINITY));
    worker.finish();
    const Json use = Json::parse(std::ifstream(report), nullptr, false);
    if (use.is_object()) results.add_report(library.label, use);
    std::filesystem::resize_file(report, 0);
  }
  std::filesystem::remove(report);
  return results.finish("host", options);
}

int bench_resident(const BenchOptions& options) {
  const std::vector<Case> cases = options.cases();
  OpenclDriver driver = chosen_driver(kernel_cache_directory());
  Device device(driver, all_sources());
  Queue queue(device, device.info().memory_bytes / 4);
  Settings settings;  // Choosing the device has already said if a value is bad.
  if (const char* fp64 = std::getenv("OFFBLAS_FP64")) apply_setting(settings, "OFFBLAS_FP64", fp64);
  if (settings.fp64 == Fp64Mode::emulated)
    queue.emulation(Element::f64) = queue.emulation(Element::c64) = Emulation{};
  Results results;
  results.name_device(device.info().reported_name);
  results.add("device", time_device_copy(queue, options));
  for (const Case& wanted : cases) {
    ResidentProblem resident(device, wanted);
    const auto work = [&] { run(queue, resident.on_device()); };
    const double error_share = resident.check(queue, work);
    const auto times = repeat(options, false, [&] { return ResidentProblem::seconds(queue, work); });
    results.add("offblas", result_of(resident.problem(), times, error_share));
  }
  return results.finish("resident", options);
}

}  // namespace offblas
