// The kernel cache. A file is named by the hash of everything that went into the program, and holds a line
// with the format's version and a checksum, then the driver's binary.
#include "driver/opencl/compiler.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_cache_bytes = 256 << 20;

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

// Drivers crash on damaged binaries, so the checksum covers the contents; it covers the key as well, so that
// another program's file is refused.
std::string header(const std::string& key, std::string_view binary) {
  return fmt::format("offblas kernel 1 {} {}\n", digest("key " + key), digest(binary));
}

std::string build_options(const DeviceInfo& device) {
  const bool exact =
      (device.handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Some drivers print their warnings on the program's stderr.
  return exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

// PoCL runs a linker, and aborts the process if it cannot wait for it.
void require_waitable_children(const DeviceInfo& device) {
  struct sigaction action {};
  sigaction(SIGCHLD, nullptr, &action);
  if (device.identity.architecture == "pocl" &&
      (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0)) {
    throw std::runtime_error("PoCL cannot compile while the program ignores SIGCHLD");
  }
}

// Binaries are code: only a directory that nobody else can write is used.
bool prepare_private(const fs::path& directory) {
  std::error_code checked_below;
  fs::create_directories(directory.parent_path(), checked_below);
  mkdir(directory.c_str(), S_IRWXU);
  struct stat status {};
  return stat(directory.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<cl::Program> load(const cl::Context& context, const DeviceInfo& device, const std::string& key,
                                const fs::path& file) try {
  const std::string contents = read_file(file, most_cache_bytes);
  const std::string_view binary = std::string_view(contents).substr(contents.find('\n') + 1);
  if (!contents.starts_with(header(key, binary))) return {};
  cl::Program program(context, {device.handle}, cl::Program::Binaries{{binary.begin(), binary.end()}});
  program.build({device.handle}, build_options(device).c_str());
  return program;
} catch (const std::exception&) {
  return {};
}

void drop_oldest(const fs::path& directory) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::path& file : files_in(directory, "*.bin*"))  // Abandoned drafts too.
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
  replace_file(file, header(key, binary) + binary);
  drop_oldest(file.parent_path());
} catch (const std::exception&) {
  // The next process compiles again.
}

}  // namespace

cl::Program compile(const cl::Context& context, const DeviceInfo& device, const std::string& source,
                    const fs::path& cache) {
  require_waitable_children(device);
  const std::string options = build_options(device);
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", device.platform, device.reported_name, device.driver,
                  device.handle.getInfo<CL_DEVICE_VERSION>(), options, source);
  const fs::path file = cache / (digest(key) + ".bin");
  const bool cached = !cache.empty() && prepare_private(cache);
  if (cached) {
    if (auto program = load(context, device, key, file)) return *program;
  }
  cl::Program program(context, source);
  try {
    program.build({device.handle}, options.c_str());
  } catch (const cl::Error&) {
    std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle).substr(0, 400);
    std::ranges::replace(log, '\n', ' ');
    throw std::runtime_error("a kernel did not build: " + log);
  }
  if (cached) store(program, key, file);
  return program;
}

}  // namespace offblas
