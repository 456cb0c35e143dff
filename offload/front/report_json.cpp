// Version 1 of the JSON report. Every number is whole, so the program's locale has no say in it.
#include <cinttypes>
#include <optional>
#include <utility>

#include "offload/front/report.hpp"

namespace offblas {
namespace {

void print_string(std::FILE* file, const char* text) {
  if (text == nullptr) return static_cast<void>(std::fputs("null", file));
  std::fputc('"', file);
  for (; *text != '\0'; ++text) {
    const auto letter = static_cast<unsigned char>(*text);
    const bool plain = letter >= ' ' && letter < 0x7f && letter != '"' && letter != '\\';
    std::fprintf(file, plain ? "%c" : "\\u%04x", letter);
  }
  std::fputc('"', file);
}

void print_number(std::FILE* file, const char* before, const char* name, std::optional<Index> number) {
  std::fprintf(file, number ? "%s\"%s\": %" PRId64 : "%s\"%s\": null", before, name, number.value_or(0));
}

void print_sizes(std::FILE* file, const RoutineCounts& counts) {
  const char* separator = "";
  for (const SizeClass& size : counts.sizes) {
    if (size.calls == 0) continue;
    std::fprintf(file, "%s{\"example\": [%" PRId64, separator, size.example[0].load());
    for (size_t at = 1; at < size.example.size() && size.example[at] > 0; ++at)
      std::fprintf(file, ", %" PRId64, size.example[at].load());
    print_number(file, "], ", "calls", size.calls);
    print_number(file, ", ", "nanoseconds", size.nanoseconds);
    std::fputc('}', file);
    separator = ", ";
  }
}

void print_routine(std::FILE* file, const Record& record, const RoutineCounts& counts) {
  print_number(file, "{", "device_calls", counts.device_calls());
  print_number(file, ", ", "emulated_calls", counts.gains.emulated_calls);
  print_number(file, ", ", "cpu_calls", counts.cpu_calls());
  if (std::string_view(counts.name.text()).starts_with("numpy.")) {
    print_number(file, ", ", "device_matrices", counts.device_matrices);
    print_number(file, ", ", "cpu_matrices", counts.cpu_matrices);
  }
  std::fputs(", \"cpu_reasons\": {", file);
  const char* separator = "";
  const auto routes = record.routes_of(counts);
  for (size_t route = 1; route < routes.size(); ++route) {
    if (routes[route] > 0)
      print_number(file, std::exchange(separator, ", "), route_names[route].data(), routes[route]);
  }
  print_number(file, "}, ", "nanoseconds", counts.nanoseconds);
  print_number(file, ", ", "wall_nanoseconds", counts.wall_nanoseconds);
  print_number(file, ", ", "large_wall_nanoseconds", counts.large_wall_nanoseconds);
  print_number(file, ", ", "bytes_moved", counts.gains.bytes_moved);
  print_number(file, ", ", "saved_nanoseconds", counts.gains.saved_nanoseconds);
  print_number(file, ", ", "estimated_saving_nanoseconds", counts.estimated_saving_nanoseconds);
  std::fputs(", \"sizes\": [", file);
  print_sizes(file, counts);
  std::fputs("]}", file);
}

void print_devices(std::FILE* file, const Record& record) {
  const char* separator = "";
  for (const DeviceUse& use : record.device_uses) {
    if (!use.named) continue;
    std::fprintf(file, "%s\n    {\"device\": ", std::exchange(separator, ","));
    print_string(file, use.name.text());
    print_number(file, ", ", "device_index", use.index);
    print_number(file, ", ", "bytes_to_device", use.bytes_up);
    print_number(file, ", ", "bytes_from_device", use.bytes_down);
    print_number(file, ", ", "peak_device_bytes", use.peak_device_bytes);
    print_number(file, ", ", "memory_cap_bytes", use.cap_bytes);
    std::fputc('}', file);
  }
}

}  // namespace

void print_json(std::FILE* file, const Record& record) {
  constexpr const char* next_line = ",\n  ";
  DeviceUse use;
  record.sum_uses(use);
  std::fputs("{\n  \"version\": 1,\n  \"device\": ", file);
  print_string(file, use.named ? use.name.text() : nullptr);
  print_number(file, next_line, "device_index", use.named ? std::optional(use.index) : std::nullopt);
  print_number(file, next_line, "rank",
               record.rank_plus_one > 0 ? std::optional(record.rank_plus_one - 1) : std::nullopt);
  print_number(file, next_line, "processes", record.processes);
  const double end = record.ended > 0 ? record.ended : seconds_since_boot();
  print_number(file, next_line, "wall_nanoseconds", static_cast<Index>((end - record.began) * 1e9));
  print_number(file, next_line, "busy_nanoseconds", record.activity.busy_nanoseconds(nanoseconds_now()));
  std::fputs(",\n  \"routines\": {", file);
  const char* separator = "";
  record.for_each_routine([&](const RoutineCounts& counts) {
    std::fprintf(file, "%s\n    \"%s\": ", std::exchange(separator, ","), counts.name.text());
    print_routine(file, record, counts);
  });
  print_number(file, "\n  },\n  ", "bytes_to_device", use.bytes_up);
  print_number(file, next_line, "bytes_from_device", use.bytes_down);
  print_number(file, next_line, "pinned_bytes", use.pinned_bytes);
  print_number(file, next_line, "peak_device_bytes", use.peak_device_bytes);
  print_number(file, next_line, "memory_cap_bytes", use.cap_bytes);
  std::fputs(",\n  \"devices\": [", file);
  print_devices(file, record);
  std::fputs("],\n  \"numpy_obstacle\": ", file);
  print_string(file, record.numpy_obstacle.text());
  print_number(file, ",\n  \"cache\": {", "hits", use.cache.hits);
  print_number(file, ", ", "misses", use.cache.misses);
  print_number(file, ", ", "mismatches", use.cache.mismatches);
  print_number(file, ", ", "resident_bytes", use.cache.resident_bytes);
  std::fputs(", \"obstacle\": ", file);
  print_string(file, use.cache.obstacle.text());
  std::fputs("}\n}\n", file);
}

}  // namespace offblas
