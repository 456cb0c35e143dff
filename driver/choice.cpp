// Ranking devices, and matching what OFFBLAS_DEVICE asks for.
#include "driver/choice.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <tuple>

namespace offblas {
namespace {

// A card with its own memory beats an integrated GPU, whatever their sizes.
auto rank(const DeviceInfo& device) {
  return std::tuple(device.identity.type == "gpu", !device.shares_host_memory, device.memory_bytes,
                    device.compute_units * device.megahertz);
}

// Best first.
std::vector<size_t> ranked(const std::vector<DeviceInfo>& devices, auto&& is_eligible) {
  std::vector<size_t> found;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (is_eligible(devices[i])) found.push_back(i);
  }
  std::ranges::stable_sort(found, std::greater{}, [&](size_t i) { return rank(devices[i]); });
  return found;
}

// A job runs at the pace of its slowest rank, so sharing the best card beats having a far weaker one. Another
// driver may list the same card again.
bool is_a_peer(const DeviceInfo& device, const DeviceInfo& best) {
  const auto kind = [](const DeviceInfo& each) {
    return std::tie(each.platform, each.identity.type, each.shares_host_memory, each.has_fp64);
  };
  return kind(device) == kind(best) && 2 * device.memory_bytes >= best.memory_bytes &&
         2 * device.compute_units * device.megahertz >= best.compute_units * best.megahertz;
}

std::optional<size_t> index_in(std::string_view text) {
  size_t number = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), number);
  return parsed.ec == std::errc() && parsed.ptr == text.end() ? std::optional(number) : std::nullopt;
}

// The names that other libraries have for a vendor's GPUs.
bool is_of_kind(const DeviceInfo& device, std::string_view kind) {
  if (kind == "gpu" || kind == "cpu") return device.identity.type == kind;
  const std::string_view vendor = kind == "cuda"                    ? "NVIDIA"
                                  : kind == "rocm" || kind == "hip" ? "AMD"
                                  : kind == "xpu"                   ? "Intel"
                                                                    : "";
  return device.identity.type == "gpu" && !vendor.empty() && device.identity.vendor == vendor;
}

std::vector<size_t> named(const std::vector<DeviceInfo>& devices, const std::string& text) {
  if (const auto index = index_in(text)) {
    if (*index < devices.size()) return {*index};
    if (text.size() <= 2) return {};  // "4090" is part of a name; "3" is a wrong index.
  }
  const size_t colon = text.find(':');
  std::vector<size_t> of_kind =
      ranked(devices, [&](const DeviceInfo& device) { return is_of_kind(device, text.substr(0, colon)); });
  if (colon != std::string::npos && !of_kind.empty()) {
    std::ranges::sort(of_kind);
    const size_t index = index_in(text.substr(colon + 1)).value_or(of_kind.size());
    return index < of_kind.size() ? std::vector{of_kind[index]} : std::vector<size_t>();
  }
  if (!of_kind.empty() || text == "gpu" || text == "cpu") return of_kind;
  return ranked(devices, [&](const DeviceInfo& device) {
    return lower_case(device.reported_name + '\n' + device.identity.name).find(text) != std::string::npos;
  });
}

// Each item names one device. It is empty unless all do.
std::vector<size_t> listed_in(const std::vector<DeviceInfo>& devices, const std::string& text) {
  std::vector<size_t> all;
  std::istringstream items(text);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    const std::vector<size_t> found = named(devices, item.erase(item.find_last_not_of(' ') + 1));
    if (item.empty() || found.empty()) return {};
    all.push_back(found[0]);
  }
  return all;
}

}  // namespace

DeviceChoice choose_device(const std::vector<DeviceInfo>& devices, std::string_view wanted, bool any_type,
                           Turn turn) {
  if (devices.empty()) return {{}, "there is no OpenCL device"};
  const std::string text = lower_case(wanted);
  const bool wants_all = text == "all";
  std::vector<size_t> candidates = text.empty() || wants_all ? std::vector<size_t>() : named(devices, text);
  const bool is_a_list =
      candidates.empty() && text.find(',') != std::string::npos;  // A name may have a comma.
  if (is_a_list) candidates = listed_in(devices, text);
  DeviceChoice choice{.reason = is_a_list ? "OFFBLAS_DEVICE names them" : "OFFBLAS_DEVICE names it",
                      .unmatched = !text.empty() && !wants_all && candidates.empty()};
  if (candidates.empty()) {
    candidates =
        ranked(devices, [&](const DeviceInfo& device) { return any_type || device.identity.type == "gpu"; });
    choice.reason = candidates.empty() ? "there is no GPU, and the mode is not device"
                    : devices[candidates[0]].identity.type == "gpu"
                        ? "it is the best GPU"
                        : "there is no GPU, and the mode is device";
    if (candidates.empty()) return choice;
  }
  std::vector<size_t> peers = candidates;
  const bool are_named = is_a_list && !choice.unmatched;
  if (!are_named)
    std::erase_if(peers, [&](size_t i) { return !is_a_peer(devices[i], devices[candidates[0]]); });
  if (wants_all) choice.reason = "OFFBLAS_DEVICE asks for all that are like the best";
  if ((are_named || wants_all) && turn.processes == 1 && peers.size() > 1) choice.listed = peers;
  const int count = static_cast<int>(peers.size());
  choice.index = peers[turn.number % count];
  choice.sharers = (turn.processes - turn.number % count + count - 1) / count;
  std::erase(candidates, *choice.index);
  choice.reserves = candidates;
  return choice;
}

}  // namespace offblas
