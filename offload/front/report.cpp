// Version 1 of the JSON report, and the table. docs/settings.md describes both.
#include "offload/front/report.hpp"

#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace offblas {
namespace {

Index device_calls(const RoutineCounts& counts) { return counts.calls[0]; }

Index cpu_calls(const RoutineCounts& counts) {
  Index total = 0;
  for (size_t route = 1; route < route_names.size(); ++route) total += counts.calls[route];
  return total;
}

// In order of name, leaving out those that did no work.
void for_each_routine(const Process& process, auto&& visit) {
  const auto precedes = [](const RoutineCounts* a, const RoutineCounts* b) {
    return std::strcmp(a->name.data(), b->name.data()) < 0;
  };
  for (const RoutineCounts* last = nullptr;;) {
    const RoutineCounts* next = nullptr;
    for (const RoutineCounts* counts = process.counts; counts != nullptr; counts = counts->next) {
      if ((last == nullptr || precedes(last, counts)) && (next == nullptr || precedes(counts, next)))
        next = counts;
    }
    if (next == nullptr) return;
    if (device_calls(*next) + cpu_calls(*next) > 0) visit(*next);
    last = next;
  }
}

void print_reasons(std::FILE* file, const RoutineCounts& counts, const char* quote) {
  const char* separator = "";
  for (size_t route = 1; route < route_names.size(); ++route) {
    if (counts.calls[route] == 0) continue;
    std::fprintf(file, "%s%s%s%s: %" PRId64, separator, quote, route_names[route].data(), quote,
                 counts.calls[route].load());
    separator = ", ";
  }
}

void print_table(std::FILE* file, const Process& process) {
  const DeviceUse& use = process.device_use;
  std::fprintf(file, "offblas: process %d", getpid());
  if (const auto rank = process.settings.ranks.global) std::fprintf(file, ", rank %d", *rank);
  std::fprintf(file, ", device %s\n%-20s %12s %12s  %s\n", use.named ? use.name.data() : "none", "routine",
               "device calls", "CPU calls", "why on the CPU");
  for_each_routine(process, [&](const RoutineCounts& counts) {
    std::fprintf(file, "%-20s %12" PRId64 " %12" PRId64 "  ", counts.name.data(), device_calls(counts),
                 cpu_calls(counts));
    print_reasons(file, counts, "");
    std::fputc('\n', file);
  });
  std::fprintf(file, "bytes to the device %" PRId64 ", from it %" PRId64 "\n", use.bytes_up.load(),
               use.bytes_down.load());
  std::fprintf(file, "cache hits %" PRId64 ", misses %" PRId64 "\n", use.cache.hits.load(),
               use.cache.misses.load());
  if (const char* obstacle = use.cache.obstacle) std::fprintf(file, "not resident: %s\n", obstacle);
}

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

void print_json(std::FILE* file, const Process& process) {
  const DeviceUse& use = process.device_use;
  std::fputs("{\n  \"version\": 1,\n  \"device\": ", file);
  print_string(file, use.named ? use.name.data() : nullptr);
  const auto print_number = [&](const char* name, bool known, int number) {
    std::fprintf(file, known ? ",\n  \"%s\": %d" : ",\n  \"%s\": null", name, number);
  };
  const auto rank = process.settings.ranks.global;
  print_number("device_index", use.named, use.index);
  print_number("rank", rank.has_value(), rank.value_or(0));
  std::fputs(",\n  \"routines\": {", file);
  const char* separator = "";
  for_each_routine(process, [&](const RoutineCounts& counts) {
    std::fprintf(file,
                 "%s\n    \"%s\": {\"device_calls\": %" PRId64 ", \"cpu_calls\": %" PRId64
                 ", \"cpu_reasons\": {",
                 separator, counts.name.data(), device_calls(counts), cpu_calls(counts));
    print_reasons(file, counts, "\"");
    std::fprintf(file, "}, \"nanoseconds\": %" PRId64 ", \"bytes_moved\": %" PRId64 "}",
                 counts.nanoseconds.load(), counts.bytes_moved.load());
    separator = ",";
  });
  std::fprintf(file,
               "\n  },\n  \"bytes_to_device\": %" PRId64 ",\n  \"bytes_from_device\": %" PRId64
               ",\n  \"pinned_bytes\": %" PRId64 ",\n  \"peak_device_bytes\": %" PRId64
               ",\n  \"cache\": {\"hits\": %" PRId64 ", \"misses\": %" PRId64 ", \"mismatches\": %" PRId64
               ", \"resident_bytes\": %" PRId64 ", \"obstacle\": ",
               use.bytes_up.load(), use.bytes_down.load(), use.pinned_bytes.load(),
               use.peak_device_bytes.load(), use.cache.hits.load(), use.cache.misses.load(),
               use.cache.mismatches.load(), use.cache.resident_bytes.load());
  print_string(file, use.cache.obstacle);
  std::fputs("}\n}\n", file);
}

bool is_stderr(const Settings::Text& destination) { return std::strcmp(destination.data(), "stderr") == 0; }

// Ranks that the pattern does not tell apart get their number as an ending.
void expand(const char* pattern, int rank, Settings::Text& path) {
  bool unique = rank == 0;
  size_t length = 0;
  while (*pattern != '\0' && length + 32 < path.size()) {
    const bool is_field = pattern[0] == '%' && (pattern[1] == 'p' || pattern[1] == 'r');
    const int value = !is_field ? *pattern : pattern[1] == 'p' ? getpid() : rank;
    length += std::snprintf(&path[length], 16, is_field ? "%d" : "%c", value);
    pattern += is_field ? 2 : 1;
    unique = unique || is_field;
  }
  if (!unique) std::snprintf(&path[length], 16, ".%d", rank);
}

// In one write, since the ranks of a job share their stderr.
void write_table(const Process& process) {
  char* text = nullptr;
  size_t length = 0;
  std::FILE* buffer = open_memstream(&text, &length);
  if (buffer == nullptr) return;
  print_table(buffer, process);
  if (std::fclose(buffer) == 0) std::fputs(text, stderr);
  std::free(text);
}

}  // namespace

void anchor_report_path(Settings::Text& destination) {
  static Settings::Text absolute;
  if (destination[0] == '/' || is_stderr(destination) || getcwd(absolute.data(), absolute.size()) == nullptr)
    return;
  const size_t length = std::strlen(absolute.data());
  const size_t room = absolute.size() - length;
  if (static_cast<size_t>(std::snprintf(&absolute[length], room, "/%s", destination.data())) < room)
    destination = absolute;
}

void write_report(const Process& process) {
  if (is_stderr(process.settings.report)) return write_table(process);
  static Settings::Text path;
  expand(process.settings.report.data(), process.settings.ranks.global.value_or(0), path);
  std::FILE* file = std::fopen(path.data(), "we");
  if (file != nullptr) print_json(file, process);
  if (file == nullptr || std::fclose(file) != 0) {
    std::fprintf(stderr, "offblas: cannot write OFFBLAS_REPORT to %s: %s\n", path.data(),
                 std::strerror(errno));
  }
}

}  // namespace offblas
