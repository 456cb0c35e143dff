// Making the names that drivers report comparable.
#include "database/identity.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace offblas {
namespace {

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto vendors = std::to_array<Alias>({{"nvidia", "NVIDIA"},
                                               {"intel", "Intel"},
                                               {"advanced micro devices", "AMD"},
                                               {"amd", "AMD"},
                                               {"apple", "Apple"},
                                               {"qualcomm", "Qualcomm"}});

// The first match counts. Older drivers report a code name, newer ones an instruction set.
constexpr auto amd_architectures = std::to_array<Alias>({{"gfx908", "cdna"},
                                                         {"gfx90a", "cdna"},
                                                         {"gfx94", "cdna"},
                                                         {"gfx95", "cdna"},
                                                         {"gfx1", "rdna"},
                                                         {"navi", "rdna"},
                                                         {"gfx", "gcn"},
                                                         {"ellesmere", "gcn"},
                                                         {"baffin", "gcn"},
                                                         {"polaris", "gcn"},
                                                         {"vega", "gcn"},
                                                         {"fiji", "gcn"},
                                                         {"tonga", "gcn"},
                                                         {"hawaii", "gcn"},
                                                         {"tahiti", "gcn"},
                                                         {"pitcairn", "gcn"},
                                                         {"bonaire", "gcn"},
                                                         {"oland", "gcn"}});

std::string first_match(const auto& aliases, std::string_view reported, std::string_view otherwise) {
  const std::string text = lower_case(reported);
  const auto found = std::ranges::find_if(
      aliases, [&](const Alias& alias) { return text.find(alias.first) != std::string::npos; });
  return std::string(found == aliases.end() ? otherwise : found->second);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';  // Not tolower: the locale is the program's.
  }
  return result;
}

std::string vendor_name(std::string_view reported) {
  return first_match(vendors, reported, trimmed(reported));
}

std::string amd_architecture(std::string_view reported) {
  return first_match(amd_architectures, reported, "");
}

std::string device_name(std::string_view reported) {
  // PoCL: "pthread-skylake-avx512-Intel(R) Xeon(R)", where the processor's own name has the first capital.
  if (reported.starts_with("pthread-") || reported.starts_with("cpu-")) {
    const auto capital = reported.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (capital != std::string_view::npos) reported.remove_prefix(reported.rfind('-', capital) + 1);
  }
  // ROCm: "gfx906:sramecc+:xnack-".
  if (reported.starts_with("gfx")) reported = reported.substr(0, reported.find(':'));
  // Mesa: "AMD Radeon RX 580 (polaris10, LLVM 15.0.6, DRM 3.49)". Intel: "Intel(R) Graphics [0x56a0]" stays.
  const auto details = reported.rfind(" (");
  if (details != std::string_view::npos && reported.ends_with(')')) reported = reported.substr(0, details);
  return std::string(trimmed(reported));
}

}  // namespace offblas
