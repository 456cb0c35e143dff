// Where the report goes.
#include "offload/front/report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdlib>

namespace offblas {
namespace {

// In one write, since the ranks of a job share their stderr.
void write_table(const Record& record) {
  char* text = nullptr;
  size_t length = 0;
  std::FILE* buffer = open_memstream(&text, &length);
  if (buffer == nullptr) return;
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t programs = uselocale(plain);
  print_table(buffer, record);
  uselocale(programs);
  freelocale(plain);
  if (std::fclose(buffer) == 0) std::fputs(text, stderr);
  std::free(text);
}

}  // namespace

bool is_stderr(const Settings::Text& destination) { return std::strcmp(destination.data(), "stderr") == 0; }

void anchor_report_path(Settings::Text& destination) {
  static Settings::Text absolute;
  if (destination[0] == '/' || is_stderr(destination) || getcwd(absolute.data(), absolute.size()) == nullptr)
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
  bool unique = rank == 0;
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
  if (is_stderr(destination)) return write_table(record);
  static Settings::Text path;
  expand_report_path(destination, record, path);
  std::FILE* file = std::fopen(path.data(), "we");
  if (file != nullptr) print_json(file, record);
  if (file == nullptr || std::fclose(file) != 0) {
    std::fprintf(stderr, "offblas: cannot write OFFBLAS_REPORT to %s: %s\n", path.data(),
                 std::strerror(errno));
  }
}

}  // namespace offblas
