// Looking through the process's mappings, descriptors and count of pinned pages.
#include "host_cache/resident/blind_spot.hpp"

#include <cstdlib>

#include "database/files.hpp"

namespace offblas {
namespace {

constexpr const char* other_runtime = "the program uses another GPU runtime, whose writes cannot be tracked";
constexpr const char* io_uring = "the program uses io_uring, whose writes cannot be tracked";

bool maps_any(const MemoryMap& map, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(map, [&](const Mapping& mapping) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return mapping.name.find(part) != std::string::npos; });
  });
}

bool has_pinned_pages() {
  const std::string status = read_own("status");
  constexpr std::string_view field = "\nVmPin:";
  const size_t at = status.find(field);
  return at != std::string::npos && std::atol(&status[at + field.size()]) > 0;
}

bool is_ring(const std::filesystem::path& descriptor) {
  std::error_code closed_meanwhile;
  return read_symlink(descriptor, closed_meanwhile) == "anon_inode:[io_uring]";
}

}  // namespace

Descriptors open_descriptors() { return files_in("/proc/self/fd", "[0-9]*"); }

const char* unseen_writer(const MemoryMap& map, const Descriptors& descriptors) {
  if (map.empty()) return "/proc/self/maps cannot be read";
  if (maps_any(map, {"/libmpi.", "/libmpi_", "/libmpi-", "/libmpich"})) return under_mpi;
  if (maps_any(map, {"/libibverbs", "/libfabric", "/libucp", "/dev/infiniband/", "/dev/vfio/"}))
    return "the program uses RDMA, whose writes cannot be tracked";
  if (const char* runtime = gpu_driver_in_use(map)) return runtime;
  if (maps_any(map, {"/[aio]"})) return "the program uses Linux AIO, whose writes cannot be tracked";
  if (maps_any(map, {"[io_uring]"}) || std::ranges::any_of(descriptors, is_ring)) return io_uring;
  return has_pinned_pages() ? "the program has pinned pages, and writes to those cannot be tracked" : nullptr;
}

const char* gpu_driver_in_use(const MemoryMap& map) {
  return maps_any(map, {"/dev/nvidia-uvm", "/libcuda.so", "/libhsa-runtime64", "/libze_loader", "/libigdrcl",
                        "/libcudart", "/libcublas", "/libamdhip64", "/libsycl", "/libomptarget"})
             ? other_runtime
             : nullptr;
}

}  // namespace offblas
