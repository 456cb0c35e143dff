// Where the report goes.
#include "offload/front/report.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdlib>

namespace offblas {
namespace {

// In one write, since the ranks of a job share their stderr.
void write_table(const Record& record, std::FILE* stream) {
  char* text = nullptr;
  size_t length = 0;
  std::FILE* buffer = open_memstream(&text, &length);
  if (buffer == nullptr) return;
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t programs = uselocale(plain);
  print_table(buffer, record);
  uselocale(programs);
  freelocale(plain);
  if (std::fclose(buffer) == 0) std::fputs(text, stream);
  std::free(text);
}

// A path may lead to a file that the program has open, such as its log. Opening that anew would empty it, or
// write over what it has.
std::FILE* open_for_report(const char* path) {
  struct stat target {};
  if (stat(path, &target) != 0) return std::fopen(path, "we");
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat own {};
    if (fstat(fileno(stream), &own) != 0 || own.st_dev != target.st_dev || own.st_ino != target.st_ino)
      continue;
    std::fflush(stream);
    return fdopen(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0), "w");
  }
  const std::string_view name = path;
  return std::fopen(path, name.starts_with("/dev/fd/") || name.starts_with("/proc/") ? "ae" : "we");
}

}  // namespace

std::FILE* stream_named(const Settings::Text& destination) {
  const std::string_view name = destination.data();
  return name == "stderr" ? stderr : name == "stdout" ? stdout : nullptr;
}

void anchor_report_path(Settings::Text& destination) {
  static Settings::Text absolute;
  if (destination[0] == '/' || stream_named(destination) != nullptr ||
      getcwd(absolute.data(), absolute.size()) == nullptr)
    return;
  const size_t length = std::strlen(absolute.data());
  const size_t room = absolute.size() - length;
  if (static_cast<size_t>(std::snprintf(&absolute[length], room, "/%s", destination.data())) < room)
    destination = absolute;
}

// Ranks that the pattern does not tell apart get their number as an ending.
void expand_report_path(const Settings::Text& pattern, const Record& record, Settings::Text& path) {
  const int rank = std::max(record.rank_plus_one - 1, 0);
  const char* rest = pattern.data();
  bool unique = rank == 0 || std::string_view(rest).starts_with("/dev/std");
  size_t length = 0;
  while (*rest != '\0' && length + 32 < path.size()) {
    const bool is_field = rest[0] == '%' && (rest[1] == 'p' || rest[1] == 'r');
    const int value = !is_field ? *rest : rest[1] == 'p' ? record.process_id : rank;
    length += std::snprintf(&path[length], 16, is_field ? "%d" : "%c", value);
    rest += is_field ? 2 : 1;
    unique = unique || is_field;
  }
  if (!unique) std::snprintf(&path[length], 16, ".%d", rank);
}

void write_report(const Record& record, const Settings::Text& destination) {
  if (std::FILE* stream = stream_named(destination)) return write_table(record, stream);
  static Settings::Text path;
  expand_report_path(destination, record, path);
  std::FILE* file = open_for_report(path.data());
  if (file != nullptr) print_json(file, record);
  if (file == nullptr || std::fclose(file) != 0) {
    std::fprintf(stderr, "offblas: cannot write OFFBLAS_REPORT to %s: %s\n", path.data(),
                 std::strerror(errno));
  }
}

}  // namespace offblas
