// Objects are listed in the order of loading, so the first that needs a library is the one that it came for.
#include "netlib_api/loaded_object.hpp"

#include <cstring>
#include <string_view>

namespace offblas {

Range LoadedObject::extent() const {
  Range all{INT64_MAX, 0};
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD)
      all = {std::min(all.begin, bytes_of(segment).begin), bytes_of(segment).end};
  }
  return all;
}

const Elf64_Dyn* LoadedObject::dynamic_section() const {
  static constexpr Elf64_Dyn none{};
  const auto segment = std::ranges::find(segments_, PT_DYNAMIC, &Elf64_Phdr::p_type);
  return segment != segments_.end() ? reinterpret_cast<const Elf64_Dyn*>(bytes_at(bytes_of(*segment).begin))
                                    : &none;
}

Index LoadedObject::dynamic(Elf64_Sxword tag) const {
  const Elf64_Dyn* entry = dynamic_section();
  while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
  return entry->d_tag == tag ? static_cast<Index>(entry->d_un.d_val) : 0;
}

bool LoadedObject::needs(const LoadedObject& other) const {
  const auto file_name = [](const char* path) {
    const char* slash = std::strrchr(path, '/');
    return std::string_view(slash != nullptr ? slash + 1 : path);
  };
  for (const Elf64_Dyn* entry = dynamic_section(); entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED &&
        file_name(table<char>(DT_STRTAB) + entry->d_un.d_val) == file_name(other.path_))
      return true;
  }
  return false;
}

const char* path_at(const void* address) {
  const char* path = nullptr;
  for_each_object([&](const dl_phdr_info& info) {
    if (LoadedObject(info).holds(address)) path = info.dlpi_name;
    return path != nullptr;
  });
  return path;
}

// The outer iteration keeps every object loaded during the inner ones.
const void* opened_with(const void* address) {
  for_each_object([&](const dl_phdr_info& info) {
    LoadedObject object(info);
    if (!object.holds(address)) return false;
    for (bool has_a_parent = true; has_a_parent;) {
      for_each_object([&](const dl_phdr_info& each) {
        const LoadedObject earlier(each);
        has_a_parent = earlier.path() != object.path();
        if (has_a_parent && !earlier.needs(object)) return false;
        object = earlier;
        return true;
      });
    }
    address = bytes_at(object.extent().begin);
    return true;
  });
  return address;
}

}  // namespace offblas
