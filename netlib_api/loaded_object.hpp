// Reading the tables of a library that is loaded, or of the program.
#pragma once

#include <link.h>

#include <span>

#include "host_cache/extent.hpp"

namespace offblas {

// Calls `visit` with the program and each library, until it returns true. Returns whether it did.
template <class Visit>
bool for_each_object(Visit visit) {
  const auto each = [](dl_phdr_info* object, size_t /*size*/, void* state) {
    return (*static_cast<Visit*>(state))(*object) ? 1 : 0;
  };
  return dl_iterate_phdr(each, &visit) != 0;
}

// Valid while the object stays loaded.
class LoadedObject {
 public:
  LoadedObject() = default;
  explicit LoadedObject(const dl_phdr_info& info)
      : path_(info.dlpi_name),
        base_(static_cast<Index>(info.dlpi_addr)),
        segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  const char* path() const { return path_; }  // Empty for the program.
  Index base() const { return base_; }
  std::span<const Elf64_Phdr> segments() const { return segments_; }

  Range bytes_of(const Elf64_Phdr& segment) const {
    return Range{0, static_cast<Index>(segment.p_memsz)}.shifted(base_ + static_cast<Index>(segment.p_vaddr));
  }

  Range extent() const;
  bool holds(const void* address) const { return meet(extent(), Range{0, 1}.shifted(address_of(address))); }

  // The value of a tag in its dynamic section, or zero.
  Index dynamic(Elf64_Sxword tag) const;

  // The loader has added the base to these, unless the section is read-only.
  template <class T>
  const T* table(Elf64_Sxword tag) const {
    return reinterpret_cast<const T*>(bytes_at(dynamic(tag) + (dynamic(tag) < base_ ? base_ : 0)));
  }

  // Whether it names `other` as a library to be loaded with it.
  bool needs(const LoadedObject& other) const;

 private:
  const Elf64_Dyn* dynamic_section() const;

  const char* path_ = "";
  Index base_ = 0;
  std::span<const Elf64_Phdr> segments_;
};

// Of the object that holds this address, and the same pointer for all of its addresses. It is empty for the
// program, and null if there is none. dladdr would search the object's symbols too, which takes OpenBLAS a
// millisecond.
const char* path_at(const void* address);

// An address in the library whose opening loaded the one at `address`, which may be that one itself. The
// loader looks a library's imports up among all that the former needs.
const void* opened_with(const void* address);

}  // namespace offblas
