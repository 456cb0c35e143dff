// Lines of NAME=VALUE, as the environment: whatever they hold, the settings stay within their ranges.
#include "offload/front/settings.hpp"

#include <cstdlib>
#include <map>
#include <sstream>

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static std::map<std::string, std::string> variables;
  variables.clear();
  offblas::Settings settings;
  std::istringstream lines(std::string(data, size));
  for (std::string name, value; std::getline(lines, name, '=') && std::getline(lines, value);) {
    offblas::apply_setting(settings, name, value);
    variables[name] = value;
  }
  const offblas::Ranks ranks = offblas::read_ranks(
      [](const char* name) { return variables.contains(name) ? variables[name].c_str() : nullptr; });
  const bool is_sound = settings.min_flops >= 0 && settings.memory.value_or(0) >= 0 &&
                        settings.report.back() == '\0' && settings.mode <= offblas::Mode::cpu &&
                        ranks.local >= 0 && ranks.local < ranks.local_count;
  if (!is_sound) std::abort();
  return 0;
}
