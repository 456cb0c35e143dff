// Remembering the kernels that kill a driver's compiler, so that the rest still run.
#pragma once

#include <unistd.h>

#include <filesystem>

#include "driver/device_info.hpp"

namespace offblas {

// For the kernels that have one label. A worker can die of something else meanwhile, so it takes two deaths
// in a row.
class CompilerCrashes {
 public:
  CompilerCrashes(const std::filesystem::path& kernel_cache, const DeviceInfo& device,
                  const std::string& label);

  const std::filesystem::path& file() const { return file_; }
  bool are_too_many() const;
  void add_one() const noexcept;
  void forget() const noexcept { unlink(file_.c_str()); }

 private:
  std::uintmax_t count() const;

  std::filesystem::path file_;  // Empty if there is no cache.
};

}  // namespace offblas
