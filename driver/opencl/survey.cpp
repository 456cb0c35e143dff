// Asking the drivers what they have.
#include "driver/opencl/survey.hpp"

#include <algorithm>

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
    info.shares_buffers_between_queues = info.failures_are_sticky = true;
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

}  // namespace offblas
