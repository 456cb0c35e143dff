// Parsing the settings, whatever the program's locale.
#include "offload/front/settings.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "driver/remote/spare.hpp"
#include "offload/front/ledger.hpp"

namespace offblas {
namespace {

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// `word` is in lower case.
bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char given, char wanted) {
    return given == wanted || (given >= 'A' && given <= 'Z' && given - 'A' + 'a' == wanted);
  });
}

template <class Choice>
bool parse_word(std::string_view text, std::initializer_list<std::string_view> words, Choice& result) {
  const auto* found = std::ranges::find_if(words, [&](std::string_view word) { return is_word(text, word); });
  if (found != words.end()) result = static_cast<Choice>(found - words.begin());
  return found != words.end();
}

bool parse_text(std::string_view text, std::span<char> result) {
  if (text.size() >= result.size()) return false;
  *std::ranges::copy(text, result.begin()).out = '\0';
  return true;
}

// Takes a finite number, not negative, from the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  std::array<char, 64> digits{};
  std::copy_n(text.begin(), std::min(text.size(), digits.size() - 1), digits.begin());
  char* end = nullptr;
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const double value = strtod_l(digits.data(), &end, plain);
  freelocale(plain);
  if (end == digits.data() || !std::isfinite(value) || value < 0) return {};
  text.remove_prefix(end - digits.data());
  return value;
}

bool parse_flops(std::string_view text, double& result) {
  const auto number = take_number(text);
  if (!number || !text.empty()) return false;
  result = *number;
  return true;
}

bool parse_bytes(std::string_view text, std::optional<Index>& result) {
  const auto number = take_number(text);
  if (!number) return false;
  text = trimmed(text);
  int power = 0;
  const bool prefixed = !text.empty() && parse_word({text.data(), 1}, {"", "k", "m", "g", "t"}, power);
  if (prefixed) text.remove_prefix(1);
  // No tile fits so few bytes, so the unit has been forgotten.
  if (!prefixed && text.empty() && *number > 0 && *number < 1 << 16) return false;
  if (!text.empty() && !is_word(text, "b") && !(prefixed && is_word(text, "ib"))) return false;
  const double bytes = std::min(*number, 0x1p60) * static_cast<double>(Index{1} << (10 * power));
  result = static_cast<Index>(std::min(bytes, 0x1p60));
  return true;
}

std::optional<std::string_view> report_named(std::string_view word) {
  int ignored = 0;
  if (parse_word(word, {"stderr", "1", "true", "yes", "on"}, ignored)) return "stderr";
  if (parse_word(word, {"0", "false", "no", "off", "none"}, ignored)) return "";
  if (word == "-") return "/dev/stdout";
  return is_word(word, "stdout") ? std::optional("stdout") : std::nullopt;
}

// The program may clear or rewrite its own later. Null if there is no memory.
char* const* copy_of_environment() {
  size_t count = 0;
  while (environ != nullptr && environ[count] != nullptr) ++count;
  auto* copy = static_cast<char**>(std::calloc(count + 1, sizeof(char*)));
  for (size_t at = 0; copy != nullptr && at < count && environ[at] != nullptr; ++at)
    copy[at] = strdup(environ[at]);
  return copy;
}

}  // namespace

const char* apply_setting(Settings& settings, std::string_view name, std::string_view value) {
  value = trimmed(value);
  // To a shell, an empty value is a way of unsetting.
  const auto check = [&](bool parsed, const char* allowed) {
    return parsed || value.empty() ? nullptr : allowed;
  };
  // A set-uid program must not load or overwrite what its caller names.
  const std::string_view path = getauxval(AT_SECURE) == 0 ? value : "";
  if (name == "OFFBLAS_MODE") {
    return check(parse_word(value, {"auto", "device", "cpu"}, settings.mode), "auto, device or cpu");
  }
  if (name == "OFFBLAS_CACHE") {
    return check(parse_word(value, {"auto", "off", "verify"}, settings.cache), "auto, off or verify");
  }
  if (name == "OFFBLAS_FP64") {
    return check(parse_word(value, {"auto", "native", "emulated"}, settings.fp64),
                 "auto, native or emulated");
  }
  if (name == "OFFBLAS_NUMPY")
    return check(parse_word(value, {"auto", "off"}, settings.numpy), "auto or off");
  if (name == "OFFBLAS_MIN_FLOPS")
    return check(parse_flops(value, settings.min_flops), "a number such as 1e4");
  if (name == "OFFBLAS_MEMORY")
    return check(parse_bytes(value, settings.memory), "a size with its unit, such as 512M, 8G or 1.5GiB");
  if (name == "OFFBLAS_DEVICE")
    return check(parse_text(value, settings.device),
                 "an index, part of a name, gpu or cpu, a list of those, or all");
  if (name == "OFFBLAS_CPU_BLAS") return check(parse_text(path, settings.cpu_blas), "a library's path");
  if (name == "OFFBLAS_REPORT") {
    return check(parse_text(report_named(value).value_or(path), settings.report), "stderr, stdout or a path");
  }
  if (name == ledger_variable) return check(parse_text(path, settings.ledger), "what `offblas run` sets");
  if (name == spare_variable) return nullptr;  // The engine reads it.
  return "one of the names OFFBLAS_MODE, OFFBLAS_MIN_FLOPS, OFFBLAS_DEVICE, OFFBLAS_CPU_BLAS, "
         "OFFBLAS_MEMORY, OFFBLAS_CACHE, OFFBLAS_FP64, OFFBLAS_NUMPY and OFFBLAS_REPORT";
}

bool is_current(const Settings& settings) {
  if (settings.environment == nullptr || environ == nullptr) return false;
  size_t at = 0;
  for (; settings.environment[at] != nullptr && environ[at] != nullptr; ++at) {
    if (std::string_view(settings.environment[at]) != environ[at]) return false;
  }
  return settings.environment[at] == environ[at];
}

bool may_have_a_device(const Settings& settings) {
  if (settings.mode != Mode::automatic || settings.device[0] != '\0') return settings.mode != Mode::cpu;
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/dri", "/dev/kfd", "/dev/dxg"},
                             [](const char* path) { return access(path, F_OK) == 0; });
}

void read_settings(Settings& settings) {
  settings.environment = copy_of_environment();
  settings.ranks = read_ranks([](const char* name) -> const char* { return std::getenv(name); });
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (!text.starts_with("OFFBLAS_") || equals == std::string_view::npos) continue;
    if (const char* allowed = apply_setting(settings, {*entry, equals}, *entry + equals + 1)) {
      const size_t shown = std::min({text.size(), text.find_first_of("\r\n"), size_t{80}});
      std::fprintf(stderr, "offblas: ignoring %.*s: expected %s\n", static_cast<int>(shown), *entry, allowed);
    }
  }
}

}  // namespace offblas
