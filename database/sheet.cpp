// Version 1 of the tuning file format. docs/tuning.md describes it.
#include "database/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "database/files.hpp"

namespace offblas {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr size_t most_bytes = 4 << 20;
constexpr int most_nesting = 8;
constexpr auto origin_names = std::to_array<std::string_view>({"measured", "derived", "reasoned"});

void require(bool condition, const std::string& cause) {
  if (!condition) throw std::invalid_argument(cause);
}

// A misspelt key would otherwise be passed over in silence.
void require_keys_among(const nlohmann::json& object, std::string_view what,
                        std::initializer_list<std::string_view> keys) {
  require(object.is_object(), fmt::format("{} is not an object", what));
  for (const auto& item : object.items()) {
    require(std::ranges::count(keys, item.key()) == 1,
            fmt::format("{} has the unknown key {:?}", what, item.key().substr(0, 40)));
  }
}

double number(const nlohmann::json& object, const std::string& key, double least, double most) {
  const auto& value = object.at(key);
  require(value.is_number() && value >= least && value <= most,
          fmt::format("{:?} is not a number from {} to {}", key.substr(0, 40), least, most));
  return value;
}

int whole_number(const nlohmann::json& object, const std::string& key, int least, int most) {
  const double value = number(object, key, least, most);
  require(value == std::floor(value), fmt::format("{:?} is not a whole number", key.substr(0, 40)));
  return static_cast<int>(value);
}

std::string word(const nlohmann::json& json) { return std::string(trimmed(json.get<std::string>())); }

Origin parse_origin(const nlohmann::json& json) {
  require_keys_among(json, "an origin", {"kind", "driver", "tool", "basis"});
  const auto* kind = std::ranges::find(origin_names, word(json.at("kind")));
  require(kind != origin_names.end(), "an origin's kind is measured, derived or reasoned");
  return {static_cast<Origin::Kind>(kind - origin_names.begin()), json.value("driver", ""),
          json.value("tool", ""), json.value("basis", "")};
}

// An entry without an origin has its file's.
Origin origin_of(const nlohmann::json& json, const Origin& of_file) {
  return json.contains("origin") ? parse_origin(json["origin"]) : of_file;
}

Link parse_link(const nlohmann::json& json, const Origin& of_file) {
  require_keys_among(json, "link",
                     {"bytes_per_second", "latency_seconds", "chunk_kib", "copy_threads", "origin"});
  return {number(json, "bytes_per_second", 1e3, 1e15), number(json, "latency_seconds", 0, 10),
          whole_number(json, "chunk_kib", 4, 16384), whole_number(json, "copy_threads", 0, 256),
          origin_of(json, of_file)};
}

void parse_entries(const nlohmann::json& json, const Origin& of_file, std::vector<Entry>& entries) {
  require_keys_among(json, "a kernel", {"family", "precisions", "variant", "parameters", "rate", "origin"});
  const Family family = family_named(word(json.at("family")));
  Tuning tuning{word(json.value("variant", "portable")), {}};
  const auto& parameters = json.at("parameters");
  require(parameters.is_object(), "parameters is not an object");
  for (const auto& item : parameters.items()) {
    tuning.parameters[item.key()] = whole_number(parameters, item.key(), 0, 1 << 20);
  }
  check_in_space(family, tuning);
  const double rate = json.contains("rate") ? number(json, "rate", 1, 1e18) : 0;
  const auto letters = word(json.at("precisions"));
  require(!letters.empty() && letters.size() <= precisions.size() &&
              letters.find_first_not_of(precisions) == std::string::npos,
          fmt::format("precisions are letters from {}", precisions));
  for (const char precision : letters)
    entries.push_back({family, precision, tuning, rate, origin_of(json, of_file)});
}

Json without_blanks(std::initializer_list<std::pair<const char*, std::string>> fields) {
  Json json = Json::object();
  for (const auto& [key, text] : fields) {
    if (!text.empty()) json[key] = text;
  }
  return json;
}

Json to_json(const Origin& origin) {
  return without_blanks({{"kind", std::string(name_of(origin.kind))},
                         {"driver", origin.driver},
                         {"tool", origin.tool},
                         {"basis", origin.basis}});
}

Json to_json(const Entry& entry, const Origin& of_file) {
  Json json = {{"family", name_of(entry.family)},
               {"precisions", std::string(1, entry.precision)},
               {"variant", entry.tuning.variant},
               {"parameters", entry.tuning.parameters}};
  if (entry.rate > 0) json["rate"] = std::llround(entry.rate);
  if (entry.origin != of_file) json["origin"] = to_json(entry.origin);
  return json;
}

// A line for each entry, which keeps the differences between two files readable.
std::vector<std::string> entry_lines(const std::vector<Entry>& entries, const Origin& of_file) {
  std::vector<Json> merged;
  for (size_t i = 0; i < entries.size(); ++i) {
    Entry twin = entries[i];
    twin.precision = i > 0 ? entries[i - 1].precision : ' ';
    if (i > 0 && twin == entries[i - 1]) {
      merged.back()["precisions"].get_ref<std::string&>() += entries[i].precision;
    } else {
      merged.push_back(to_json(entries[i], of_file));
    }
  }
  std::vector<std::string> lines(merged.size());
  std::ranges::transform(merged, lines.begin(), [](const Json& json) { return "\n    " + json.dump(); });
  return lines;
}

}  // namespace

std::string_view name_of(Origin::Kind kind) { return origin_names.at(static_cast<size_t>(kind)); }

Sheet parse_sheet(std::string_view text) try {
  // A pass of its own, which keeps nothing: with a callback, the parser goes over a list again for each
  // element.
  std::ignore = nlohmann::json::parse(text, [](int depth, auto /*event*/, const auto& /*value*/) {
    require(depth <= most_nesting, "it is nested too deeply");
    return false;
  });
  nlohmann::json json = nlohmann::json::parse(text);
  require(json.is_object() && json.contains("version"), "it is not a tuning file: it has no version");
  require(
      json["version"] == format_version,
      fmt::format("its version is not the number {}, the only one that this release reads", format_version));
  require_keys_among(json, "the file", {"version", "device", "origin", "link", "kernels"});
  const auto& device = json.at("device");
  require_keys_among(device, "device", {"name", "architecture", "vendor", "type"});
  Sheet sheet;
  sheet.device = {device_name(word(device.value("name", ""))),
                  lower_case(word(device.value("architecture", ""))), vendor_name(device.value("vendor", "")),
                  lower_case(word(device.value("type", "")))};
  const Origin origin = origin_of(json, {});
  if (json.contains("link")) sheet.link = parse_link(json["link"], origin);
  require(json["kernels"].is_array(), "kernels is not a list");
  for (const auto& kernel : json["kernels"]) parse_entries(kernel, origin, sheet.entries);
  return sheet;
} catch (const nlohmann::json::exception& error) {
  // The library's messages begin with its own name for the error, and may end with any amount of input.
  const std::string_view message = error.what();
  throw std::invalid_argument(std::string(message.substr(message.find(' ') + 1, 200)));
}

Sheet read_sheet(const std::filesystem::path& path) { return parse_sheet(read_file(path, most_bytes)); }

std::string format_sheet(const Sheet& sheet) {
  const Identity& id = sheet.device;
  const Json device = without_blanks(
      {{"name", id.name}, {"architecture", id.architecture}, {"vendor", id.vendor}, {"type", id.type}});
  const Origin origin = sheet.entries.empty() ? Origin{} : sheet.entries.front().origin;
  std::string text = fmt::format("{{\n  \"version\": {},\n  \"device\": {},\n  \"origin\": {},\n",
                                 format_version, device.dump(), to_json(origin).dump());
  if (sheet.link) {
    Json link = {{"bytes_per_second", std::llround(sheet.link->bytes_per_second)},
                 {"latency_seconds", sheet.link->latency_seconds},
                 {"chunk_kib", sheet.link->chunk_kib},
                 {"copy_threads", sheet.link->copy_threads}};
    if (sheet.link->origin != origin) link["origin"] = to_json(sheet.link->origin);
    text += fmt::format("  \"link\": {},\n", link.dump());
  }
  return text +
         fmt::format("  \"kernels\": [{}\n  ]\n}}\n", fmt::join(entry_lines(sheet.entries, origin), ","));
}

std::string file_name_for(const Identity& device) {
  const std::string text = !device.name.empty()           ? device.name
                           : !device.architecture.empty() ? "default " + device.architecture
                                                          : "default " + device.vendor + " " + device.type;
  std::string name;
  for (const char letter : lower_case(text)) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    if (plain || (!name.empty() && name.back() != '-')) name += plain ? letter : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  return name + ".json";
}

}  // namespace offblas
