// Ranking devices, and matching what OFFBLAS_DEVICE asks for.
#include "driver/choice.hpp"

#include <algorithm>
#include <charconv>

namespace offblas {
namespace {

// A card with its own memory beats an integrated GPU, whatever their sizes.
auto rank(const DeviceInfo& device) {
  return std::tuple(device.identity.type == "gpu", !device.shares_host_memory, device.memory_bytes,
                    device.compute_units * device.megahertz);
}

// The eligible devices, best first, that are of the best one's kind.
std::vector<size_t> best(const std::vector<DeviceInfo>& devices, auto&& eligible) {
  std::vector<size_t> found;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (eligible(devices[i])) found.push_back(i);
  }
  if (found.empty()) return found;
  std::ranges::stable_sort(found, std::greater{}, [&](size_t i) { return rank(devices[i]); });
  // A second driver may list the same card again.
  const auto kind = [&](size_t i) {
    return std::tie(devices[i].platform, devices[i].identity.type, devices[i].shares_host_memory);
  };
  std::erase_if(found, [&, first = found[0]](size_t i) { return kind(i) != kind(first); });
  return found;
}

std::vector<size_t> named(const std::vector<DeviceInfo>& devices, const std::string& text) {
  size_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
  if (is_number && number < devices.size()) return {number};
  if (is_number && text.size() <= 2) return {};  // "4090" is part of a name; "3" is a wrong index.
  return best(devices, [&](const DeviceInfo& device) {
    if (text == "gpu" || text == "cpu") return device.identity.type == text;
    return lower_case(device.reported_name + '\n' + device.identity.name).find(text) != std::string::npos;
  });
}

}  // namespace

DeviceChoice choose_device(const std::vector<DeviceInfo>& devices, std::string_view wanted, bool any_type,
                           Turn turn) {
  if (devices.empty()) return {{}, "there is no OpenCL device"};
  std::vector<size_t> candidates =
      wanted.empty() ? std::vector<size_t>() : named(devices, lower_case(wanted));
  DeviceChoice choice{.reason = "OFFBLAS_DEVICE names it",
                      .unmatched = !wanted.empty() && candidates.empty()};
  if (candidates.empty()) {
    candidates = best(devices, [](const DeviceInfo&) { return true; });
    const bool gpu = devices[candidates[0]].identity.type == "gpu";
    choice.reason = gpu        ? "it is the best GPU"
                    : any_type ? "there is no GPU, and the mode is device"
                               : "there is no GPU, and the mode is not device";
    if (!gpu && !any_type) return choice;
  }
  const int count = static_cast<int>(candidates.size());
  choice.index = candidates[turn.number % count];
  choice.sharers = static_cast<int>(divide_up(turn.processes - turn.number % count, count));
  return choice;
}

}  // namespace offblas
