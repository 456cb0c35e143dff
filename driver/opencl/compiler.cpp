// The kernel cache. A file is named by the hash of everything that went into the program, and holds a line
// with the format's version and a checksum, then the driver's binary.
#include "driver/opencl/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "database/files.hpp"
#include "driver/driver.hpp"
#include "driver/opencl/grown_memory.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_cache_bytes = 256 << 20;

// Drivers crash on damaged binaries, so the checksum covers the contents; it covers the key as well, so that
// another program's file is refused.
std::string header(const std::string& key, std::string_view binary) {
  return fmt::format("offblas kernel 1 {} {}\n", digest("key " + key), digest(binary));
}

std::string build_options(const cl::Device& device) {
  const bool exact =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Some drivers print their warnings.
  return exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

std::optional<cl::Program> load(const cl::Context& context, const cl::Device& device, const std::string& key,
                                const fs::path& file) try {
  const std::string contents = read_file(file, most_cache_bytes);
  const std::string_view binary = std::string_view(contents).substr(contents.find('\n') + 1);
  if (!contents.starts_with(header(key, binary))) return {};
  cl::Program program(context, {device}, cl::Program::Binaries{{binary.begin(), binary.end()}});
  program.build({device}, build_options(device).c_str());
  return program;
} catch (const std::exception&) {
  return {};
}

void drop_oldest(const fs::path& directory) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::path& file : files_in(directory, "*.bin"))
    files.emplace_back(fs::last_write_time(file), file);
  std::ranges::sort(files, std::greater{});
  size_t total = 0;
  for (const auto& [time, path] : files) {
    total += fs::file_size(path);
    if (total > most_cache_bytes) fs::remove(path);
  }
}

void store(const cl::Program& program, const std::string& key, const fs::path& file) try {
  const auto bytes = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  const std::string binary(bytes.begin(), bytes.end());
  replace_in_cache(file, header(key, binary) + binary);
  drop_oldest(file.parent_path());
} catch (const std::exception&) {
  // The next process compiles again.
}

}  // namespace

cl::Program compile(const cl::Context& context, const DeviceInfo& info, const std::string& source,
                    const fs::path& cache) {
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>().at(0);
  const std::string options = build_options(device);
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", info.platform, info.reported_name,
                                      info.driver, device.getInfo<CL_DEVICE_VERSION>(), options, source);
  const fs::path file = cache / (digest(key) + ".bin");
  const bool cached = prepare_private(cache);
  if (cached) {
    if (auto program = load(context, device, key, file)) return *program;
  }
  cl::Program program(context, source);
  try {
    program.build({device}, options.c_str());
  } catch (const cl::Error&) {
    std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device).substr(0, 400);
    std::ranges::replace(log, '\n', ' ');
    throw BuildError("a kernel did not build: " + log);
  }
  if (wants_grown_memory(program)) program = with_grown_memory(program, options);
  if (cached) store(program, key, file);
  return program;
}

}  // namespace offblas
