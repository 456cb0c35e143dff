// A file in the kernel cache, with a line for the format's version and then one for each crash.
#include "driver/remote/compiler_crashes.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_crashes = 2;
constexpr std::string_view header = "offblas crashes 1\n";

// The cause may have been mended without a new version of the driver.
constexpr std::chrono::days memory(30);

}  // namespace

// A compiler that dies for want of address space says nothing of one that has enough.
CompilerCrashes::CompilerCrashes(const fs::path& kernel_cache, const DeviceInfo& device,
                                 const std::string& label) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", OFFBLAS_VERSION, device.platform,
                                      device.reported_name, device.driver, limit.rlim_cur, label);
  if (prepare_private(kernel_cache)) file_ = kernel_cache / (digest(key) + ".crashes");
}

std::uintmax_t CompilerCrashes::count() const {
  std::error_code missing;
  const auto written = fs::last_write_time(file_, missing);
  if (missing || written + memory < fs::file_time_type::clock::now()) return 0;
  const std::string text = read_file(file_, 1 << 20);
  return text.starts_with(header) ? std::ranges::count(text, '\n') - 1 : 0;
}

bool CompilerCrashes::are_too_many() const try {
  return count() >= most_crashes;
} catch (const std::exception&) {
  return false;
}

void CompilerCrashes::add_one() const noexcept try {
  if (!file_.empty()) replace_file(file_, std::string(header) + std::string(count() + 1, '\n'));
} catch (const std::exception&) {
  // It is tried again.
}

}  // namespace offblas
