// A tuning file: the parameters and rates of one device, or the defaults for a class of devices.
#pragma once

#include <filesystem>
#include <optional>

#include "database/family.hpp"

namespace offblas {

struct Origin {
  enum class Kind : std::uint8_t { measured, derived, reasoned };

  Kind kind = Kind::reasoned;
  std::string driver;  // Of a measurement.
  std::string tool;    // Of a measurement.
  std::string basis;   // The devices it was derived from, or the reasoning.

  bool operator==(const Origin&) const = default;
};

std::string_view name_of(Origin::Kind kind);

struct Entry {
  Family family;
  char precision;
  Tuning tuning;
  double rate = 0;  // Flops a second for gemm and invert, bytes a second for the rest; 0 if not measured.
  Origin origin;

  bool operator==(const Entry&) const = default;
};

// The way from ordinary host memory to the device and back, staging included.
struct Link {
  double bytes_per_second = 0;  // Up and down together.
  double latency_seconds = 0;   // Of a whole call with next to no data.
  int chunk_kib = 0;            // The most that one transfer carries.
  int copy_threads = 0;         // The most that staging can use.
  Origin origin;

  bool operator==(const Link&) const = default;
};

struct Sheet {
  Identity device;
  std::optional<Link> link;
  std::vector<Entry> entries;  // Of two for the same family and precision, the earlier is preferred.

  bool operator==(const Sheet&) const = default;
};

// These two throw std::exception with a one-line cause.
Sheet parse_sheet(std::string_view text);
Sheet read_sheet(const std::filesystem::path& path);

std::string format_sheet(const Sheet& sheet);

// "nvidia-h100-80gb-hbm3.json": after the most particular thing that the identity says.
std::string file_name_for(const Identity& device);

}  // namespace offblas
