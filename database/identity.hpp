// What the database knows a device by, and the limits that its parameters must keep to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace offblas {

// In a tuning file, an empty field matches every device.
struct Identity {
  std::string name;
  std::string architecture;
  std::string vendor;
  std::string type;  // "gpu", "cpu" or "accelerator".

  bool operator==(const Identity&) const = default;
};

struct Limits {
  std::int64_t group_size = 0;
  std::int64_t local_bytes = 0;
  int compute_capability = 0;  // NVIDIA's, times ten, where its driver takes inline PTX.
};

// One spelling for each vendor.
std::string vendor_name(std::string_view reported);

// The name without what the driver adds about itself, its version and its modes.
std::string device_name(std::string_view reported);

// "gcn", "rdna" or "cdna" for what AMD's drivers and Mesa report as a device's name, or nothing.
std::string amd_architecture(std::string_view reported);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

}  // namespace offblas
