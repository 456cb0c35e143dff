// The order of lookup.
#include "database/database.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "database/embedded.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

bool matches(const Identity& pattern, const Identity& device) {
  // A name says it all: drivers differ on the rest.
  if (!pattern.name.empty()) return lower_case(pattern.name) == lower_case(device.name);
  const auto agree = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == actual;
  };
  return agree(pattern.architecture, device.architecture) && agree(pattern.vendor, device.vendor) &&
         agree(pattern.type, device.type);
}

}  // namespace

Level level_of(const Identity& pattern) {
  if (!pattern.name.empty()) return Level::device;
  if (!pattern.architecture.empty()) return Level::architecture;
  if (!pattern.vendor.empty()) return Level::vendor;
  return pattern.type.empty() ? Level::global : Level::type;
}

std::vector<Source> shipped_sources() {
  std::vector<Source> sources;
  for (const auto& [name, text] : shipped_sheets()) sources.push_back({parse_sheet(text), std::string(name)});
  return sources;
}

const Source& global_source() {
  static const auto* source = new Source{parse_sheet(shipped_sheets().at("default.json")), "default.json"};
  return *source;
}

std::vector<Source> user_sources(const std::filesystem::path& directory) {
  std::vector<Source> sources;
  for (const auto& path : files_in(directory, "?*.json")) {
    try {
      Sheet sheet = read_sheet(path);
      const std::string& type = sheet.device.type;
      // A file with a name matches by that alone, and so still serves.
      if (!type.empty() && type != "gpu" && type != "cpu" && type != "accelerator") {
        std::fprintf(
            stderr, "offblas: %s: no device has the type \"%.40s\"; the types are gpu, cpu and accelerator\n",
            path.c_str(), type.c_str());
      }
      sources.push_back({std::move(sheet), path.string(), true});
    } catch (const std::exception& error) {
      std::fprintf(stderr, "offblas: ignoring %s: %s\n", path.c_str(), error.what());
    }
  }
  return sources;
}

std::vector<Source> all_sources(char* const* environment) {
  std::vector<Source> sources = user_sources(tuning_directory(environment));
  std::ranges::move(shipped_sources(), std::back_inserter(sources));
  return sources;
}

std::string describe(const Source& source) {
  constexpr auto levels = std::to_array<std::string_view>(
      {"device entry", "architecture default", "vendor default", "device type default", "global default"});
  if (source.users) return "user file " + source.file;
  return fmt::format("{} {}", levels.at(static_cast<size_t>(level_of(source.sheet.device))), source.file);
}

Database::Database(std::vector<Source> sources, const Identity& device, const Limits& limits)
    : sources_(std::move(sources)), limits_(limits) {
  std::erase_if(sources_, [&](const Source& source) { return !matches(source.sheet.device, device); });
  std::ranges::stable_sort(sources_, {}, [](const Source& source) {
    return std::pair(!source.users, level_of(source.sheet.device));
  });
}

std::vector<Database::Choice> Database::choices(Family family, char precision) const {
  std::vector<Choice> found;
  for (const Source& source : sources_) {
    for (const Entry& entry : source.sheet.entries) {
      if (entry.family == family && entry.precision == precision &&
          fits(family, precision, entry.tuning, limits_)) {
        found.push_back({&entry, &source});
      }
    }
  }
  return found;
}

std::string Database::all_parameters() const {
  std::string text;
  for (const Source& source : sources_) {
    for (const Entry& entry : source.sheet.entries)
      text += fmt::format("{} {} {}\n", name_of(entry.family), entry.precision, describe(entry.tuning));
  }
  return text;
}

const Source& Database::link_source() const {
  const auto found =
      std::ranges::find_if(sources_, [](const Source& source) { return source.sheet.link.has_value(); });
  if (found == sources_.end()) throw std::logic_error("the global default has no link");
  return *found;
}

}  // namespace offblas
