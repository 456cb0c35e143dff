// Asking the drivers what they have.
#include "core/survey.hpp"

#include <algorithm>
#include <charconv>

namespace offblas {
namespace {

constexpr cl_device_info amd_board_name = 0x4038;

std::string type_name(cl_device_type type) {
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "accelerator";
}

DeviceInfo inspect(const cl::Platform& platform, const cl::Device& device) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
  DeviceInfo info;
  info.handle = device;
  info.reported_name = device.getInfo<CL_DEVICE_NAME>();
  info.platform = platform.getInfo<CL_PLATFORM_NAME>();
  info.driver = device.getInfo<CL_DRIVER_VERSION>();
  info.identity = {device_name(info.reported_name), "", vendor_name(device.getInfo<CL_DEVICE_VENDOR>()),
                   type_name(device.getInfo<CL_DEVICE_TYPE>())};
  info.limits.group_size = static_cast<Index>(std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                                       device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]));
  info.limits.local_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  info.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  info.megahertz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  info.memory_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  info.largest_buffer = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  info.has_fp64 = has("cl_khr_fp64");

  if (info.platform == "NVIDIA CUDA" && has("cl_nv_device_attribute_query")) {
    info.limits.compute_capability =
        static_cast<int>(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() * 10 +
                         device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
    info.shares_buffers_between_queues = true;
    info.limits.group_size = 256;  // What this driver says that any kernel may have.
    info.identity.architecture = "sm_" + std::to_string(info.limits.compute_capability);
  } else if (info.identity.vendor == "AMD" && info.identity.type == "gpu") {
    info.identity.architecture = amd_architecture(info.reported_name);
    std::string board;
    if (has("cl_amd_device_attribute_query")) device.getInfo(amd_board_name, &board);
    if (!board.empty()) info.identity.name = device_name(board);
  } else if (info.platform == "Portable Computing Language" && info.identity.type == "cpu") {
    info.identity.architecture = "pocl";
    info.shares_buffers_between_queues = true;
  }
  return info;
}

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

std::vector<DeviceInfo> survey_devices() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};  // The loader reports having no driver as an error.
  }
  std::vector<DeviceInfo> found;
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) {
        if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_TRUE &&
            device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_TRUE) {
          found.push_back(inspect(platform, device));
        }
      }
    } catch (const cl::Error&) {
      continue;  // A driver without its hardware must not hide the other drivers.
    }
  }
  return found;
}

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
