// A file in the kernel cache, with a line for the format's version and then one for each crash.
#include "driver/remote/compiler_crashes.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_crashes = 2;
constexpr std::string_view first_line = "offblas crashes 1\n";

// The cause may have been mended without a new version of the driver.
constexpr std::chrono::days memory(30);

// A compiler that dies under a limit says nothing of one that has none.
std::string limits() {
  std::string text;
  for (const auto resource :
       {RLIMIT_AS, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_NPROC}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    text += fmt::format("{} ", limit.rlim_cur);
  }
  return text;
}

// Compilers write temporary files, and caches of their own beside ours.
bool is_a_disk_full(const fs::path& kernel_cache) {
  constexpr std::uintmax_t least_free_bytes = 256 << 20;
  std::error_code unknown;
  return std::ranges::any_of(
      std::array{kernel_cache, fs::temp_directory_path(unknown)},
      [&](const fs::path& place) { return fs::space(place, unknown).available < least_free_bytes; });
}

}  // namespace

CompilerCrashes::CompilerCrashes(const fs::path& kernel_cache, const DeviceInfo& device,
                                 const std::string& label) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", OFFBLAS_VERSION, device.platform,
                                      device.reported_name, device.driver, limits(), label);
  if (prepare_private(kernel_cache)) file_ = kernel_cache / (digest(key) + ".crashes");
}

std::uintmax_t CompilerCrashes::count() const {
  std::error_code missing;
  const auto written = fs::last_write_time(file_, missing);
  if (missing || written + memory < fs::file_time_type::clock::now()) return 0;
  const std::string text = read_file(file_, 1 << 20);
  return text.starts_with(first_line) ? std::ranges::count(text, '\n') - 1 : 0;
}

bool CompilerCrashes::are_too_many() const try {
  return count() >= most_crashes;
} catch (const std::exception&) {
  return false;
}

void CompilerCrashes::add_one() const noexcept try {
  if (!file_.empty() && !is_a_disk_full(file_.parent_path()))
    replace_file(file_, std::string(first_line) + std::string(count() + 1, '\n'));
} catch (const std::exception&) {
  // It is tried again.
}

}  // namespace offblas
