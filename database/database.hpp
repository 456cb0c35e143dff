// Finding a device's parameters: from the user's files down to the global default.
#pragma once

#include <unistd.h>

#include "database/sheet.hpp"

namespace offblas {

// How closely a sheet describes a device, closest first.
enum class Level : std::uint8_t { device, architecture, vendor, type, global };

Level level_of(const Identity& pattern);

struct Source {
  Sheet sheet;
  std::string file;
  bool users = false;
};

// The sheets that the build embeds.
std::vector<Source> shipped_sources();

// The one of them that matches every device.
const Source& global_source();

// The sheets in a directory. A file that cannot be used gets one line on stderr, and is left as it is.
std::vector<Source> user_sources(const std::filesystem::path& directory);

// "user file /home/...", "architecture default (default-sm-90.json)".
std::string describe(const Source& source);

class Database {
 public:
  struct Choice {
    const Entry* entry;
    const Source* source;
  };

  // Keeps the sources that match the device.
  Database(std::vector<Source> sources, const Identity& device, const Limits& limits);

  // Every entry that fits the device, best first. If one fails to build, the next is to be tried.
  std::vector<Choice> choices(Family family, char precision) const;

  // Of every entry, in their order, as one text.
  std::string all_parameters() const;

  const Source& link_source() const;
  const Link& link() const { return *link_source().sheet.link; }

 private:
  std::vector<Source> sources_;
  Limits limits_;
};

// The user's sheets and the shipped ones.
std::vector<Source> all_sources(char* const* environment = environ);

}  // namespace offblas
