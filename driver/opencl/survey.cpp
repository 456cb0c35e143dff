// Asking the drivers what they have.
#include "driver/opencl/survey.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace offblas {
namespace {

constexpr cl_device_info amd_board_name = 0x4038;

std::string type_name(cl_device_type type) {
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "accelerator";
}

// Empty if the driver does not know the query, or has only zeros to say.
template <size_t size>
std::vector<std::uint8_t> bytes_of(const cl::Device& device, cl_device_info query) {
  std::vector<std::uint8_t> bytes(size);
  const bool is_known = clGetDeviceInfo(device(), query, size, bytes.data(), nullptr) == CL_SUCCESS;
  if (!is_known || std::ranges::count(bytes, 0) == size) bytes.clear();
  return bytes;
}

std::string card_of(const cl::Device& device) {
  constexpr cl_device_info uuid = 0x106a;
  constexpr cl_device_info pci_address = 0x410f;
  constexpr cl_device_info amd_topology = 0x4037;
  if (const auto bytes = bytes_of<16>(device, uuid); !bytes.empty()) {
    const auto part = [&](size_t first, size_t count) {
      return fmt::join(std::span(bytes).subspan(first, count), "");
    };
    return fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", part(0, 4), part(4, 2), part(6, 2), part(8, 2),
                       part(10, 6));
  }
  if (const auto bytes = bytes_of<16>(device, pci_address); !bytes.empty())
    return fmt::format("pci-{:02x}", fmt::join(bytes, ""));
  // Its bus, device and function come last.
  const auto bytes = bytes_of<24>(device, amd_topology);
  return bytes.empty() ? "" : fmt::format("pci-{:02x}", fmt::join(std::span(bytes).last(3), ""));
}

bool is_usable(const cl::Device& device) {
  const std::string version = device.getInfo<CL_DEVICE_VERSION>();
  return !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1") &&
         device.getInfo<CL_DEVICE_AVAILABLE>() == CL_TRUE &&
         device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_TRUE;
}

// Most containers have NVIDIA's library, and no file that registers it. The loader passes each call on
// through its object's own table, so a platform that it has never heard of works like any other.
std::vector<cl::Platform> unregistered_platforms() {
  if (std::getenv("OCL_ICD_VENDORS") != nullptr) return {};  // The user has said which drivers to use.
  void* library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* lookup = library != nullptr ? dlsym(library, "clGetExtensionFunctionAddress") : nullptr;
  void* list = lookup != nullptr ? reinterpret_cast<void* (*)(const char*)>(lookup)("clIcdGetPlatformIDsKHR")
                                 : nullptr;
  cl_platform_id platform = nullptr;
  cl_uint count = 0;
  if (list == nullptr ||
      reinterpret_cast<decltype(&clGetPlatformIDs)>(list)(1, &platform, &count) != CL_SUCCESS || count == 0)
    return {};
  return {cl::Platform(platform)};
}

std::vector<cl::Platform> all_platforms() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    // The loader reports having no driver as an error.
  }
  for (const cl::Platform& platform : unregistered_platforms()) {
    if (std::ranges::count(platforms, platform) == 0) platforms.push_back(platform);
  }
  return platforms;
}

DeviceInfo inspect(const cl::Platform& platform, const cl::Device& device) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
  DeviceInfo info;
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
  info.card = card_of(device);

  if (info.platform == "NVIDIA CUDA" && has("cl_nv_device_attribute_query")) {
    info.limits.compute_capability =
        static_cast<int>(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() * 10 +
                         device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
    info.shares_buffers_between_queues = info.failures_are_sticky = info.builds_in_parallel = true;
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

}  // namespace

Survey::Survey() {
  for (const cl::Platform& platform : all_platforms()) {
    try {
      std::vector<cl::Device> listed;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &listed);
      for (const cl::Device& device : listed) {
        if (!is_usable(device)) continue;
        devices.push_back(inspect(platform, device));
        handles.push_back(device);
      }
    } catch (const cl::Error&) {
      continue;  // A driver without its hardware must not hide the other drivers.
    }
  }
}

// OpenCL does not say, and NVIDIA's management library does.
bool is_in_exclusive_mode(const DeviceInfo& device) {
  void* library =
      device.platform == "NVIDIA CUDA" ? dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL) : nullptr;
  const auto call = [&](const char* name, auto... arguments) {
    void* function = dlsym(library, name);
    return function != nullptr &&
           reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...) == 0;
  };
  constexpr unsigned attaches_no_device = 2;
  void* handle = nullptr;
  int mode = 0;
  return library != nullptr && call("nvmlInitWithFlags", attaches_no_device) &&
         call("nvmlDeviceGetHandleByUUID", ("GPU-" + device.card).c_str(), &handle) &&
         call("nvmlDeviceGetComputeMode", handle, &mode) && mode != 0;
}

}  // namespace offblas
