// Looking through the process's mappings, descriptors and count of pinned pages.
#include "host_cache/resident/blind_spot.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cstdlib>
#include <utility>

#include "database/files.hpp"

namespace offblas {
namespace {

template <class T>
bool is_among(T value, std::initializer_list<T> list) {
  return std::ranges::find(list, value) != list.end();
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> beginnings) {
  return std::ranges::any_of(beginnings, [&](std::string_view each) { return name.starts_with(each); });
}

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

// By Linux's fixed numbers: null, zero, full, random and urandom; then consoles, serial lines and
// pseudo-terminals.
bool is_harmless_device(dev_t device) {
  const unsigned driver = major(device);
  if (driver == 1) return is_among(minor(device), {3U, 5U, 7U, 8U, 9U});
  return is_among(driver, {4U, 5U, 166U, 188U, 204U, 229U}) || (driver >= 136 && driver <= 143);
}

bool is_harmless_file(const struct stat& file) {
  return S_ISREG(file.st_mode) || S_ISDIR(file.st_mode) || S_ISLNK(file.st_mode) || S_ISFIFO(file.st_mode) ||
         (S_ISCHR(file.st_mode) && is_harmless_device(file.st_rdev));
}

// Other kinds of socket, such as XDP's and RDS's, receive into pinned pages.
bool is_harmless_socket(int descriptor) {
  int domain = AF_UNIX;  // If it has been closed meanwhile.
  socklen_t size = sizeof domain;
  getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &size);
  return is_among(domain, {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK});
}

// Its name, unless it is harmless or has been closed meanwhile.
std::string unknown_descriptor(const std::filesystem::path& descriptor) {
  std::error_code closed;
  const std::string name = read_symlink(descriptor, closed);
  if (closed) return "";
  if (!name.starts_with('/')) {
    const bool is_harmless = name.starts_with("socket:")
                                 ? is_harmless_socket(std::stoi(descriptor.filename()))
                                 : starts_with_any(name, {"pipe:", "pidfd:", "anon_inode:[pidfd]",
                                                          "anon_inode:[eventfd]", "anon_inode:[eventpoll]",
                                                          "anon_inode:[timerfd]", "anon_inode:[signalfd]",
                                                          "anon_inode:inotify", "anon_inode:[userfaultfd]"});
    return is_harmless ? "" : name;
  }
  struct stat file {};
  if (stat(descriptor.c_str(), &file) != 0) return errno == ENOENT ? "" : name;
  return is_harmless_file(file) && !name.starts_with("/dmabuf:") ? "" : name;
}

// Shared memory goes by the name of a deleted file, and so does AIO's ring.
bool is_harmless_mapping(const std::string& name) {
  if (!name.starts_with('/'))
    return name.empty() ||
           starts_with_any(name, {"[heap", "[stack", "[vdso", "[vvar", "[vsyscall", "[anon", "[uprobes"});
  if (name.ends_with(" (deleted)"))
    return !starts_with_any(name, {"/dev/", "/["}) ||
           starts_with_any(name, {"/dev/zero ", "/dev/shm/", "/dev/hugepages/"});
  struct stat file {};
  return stat(name.c_str(), &file) == 0 && is_harmless_file(file);
}

std::string unknown_thing(const MemoryMap& map, const Descriptors& descriptors) {
  for (const auto& descriptor : descriptors) {
    if (std::string name = unknown_descriptor(descriptor); !name.empty()) return name;
  }
  std::string_view last;  // A library has several mappings in a row.
  for (const Mapping& mapping : map) {
    if (std::exchange(last, mapping.name) != mapping.name && !is_harmless_mapping(mapping.name))
      return mapping.name;
  }
  return "";
}

std::string uses(std::string_view writer) {
  return "the program uses " + std::string(writer) + ", whose writes cannot be tracked";
}

}  // namespace

Descriptors open_descriptors() { return files_in("/proc/self/fd", "[0-9]*"); }

// The usual writers are named for what they are, and count from when their libraries are loaded.
std::string unseen_writer(const MemoryMap& map, const Descriptors& descriptors) {
  if (map.empty() || descriptors.empty()) return "/proc/self cannot be read";
  if (maps_any(map, {"/libmpi.", "/libmpi_", "/libmpi-", "/libmpich"})) return under_mpi;
  if (maps_any(map, {"/libibverbs", "/libfabric", "/libucp"})) return uses("RDMA");
  if (has_a_gpu_driver(map)) return uses("another GPU runtime");
  if (maps_any(map, {"/[aio]"})) return uses("Linux AIO");
  constexpr size_t most_letters = 70;
  if (const std::string name = unknown_thing(map, descriptors); !name.empty())
    return uses(name.substr(0, most_letters));
  return has_pinned_pages() ? "the program has pinned pages, and writes to those cannot be tracked" : "";
}

bool has_a_gpu_driver(const MemoryMap& map) {
  return maps_any(map, {"/dev/nvidia-uvm", "/libcuda.so", "/libhsa-runtime64", "/libze_loader", "/libigdrcl",
                        "/libcudart", "/libcublas", "/libamdhip64", "/libsycl", "/libomptarget"});
}

}  // namespace offblas
