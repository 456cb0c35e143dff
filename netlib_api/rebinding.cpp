// A slot changes by one aligned store, so a thread that is calling through it gets either function.
#include "netlib_api/rebinding.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <climits>
#include <cstdlib>
#include <mutex>

#include "host_cache/extent.hpp"
#include "offload/front/process.hpp"

namespace offblas {
namespace {

struct Former {
  Range importer;
  std::uint64_t symbol;
  Library definer;
  const Former* older;
};

constinit std::atomic<const Former*> formers = nullptr;

// A library or the program, which is open meanwhile. So it is fully relocated, and cannot go.
struct Object {
  const link_map* map = nullptr;
  std::span<const Elf64_Phdr> segments;

  Range bytes_of(const Elf64_Phdr& segment) const {
    return Range{0, static_cast<Index>(segment.p_memsz)}.shifted(
        static_cast<Index>(map->l_addr + segment.p_vaddr));
  }

  Range extent() const {
    Range all{INT64_MAX, 0};
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_LOAD)
        all = {std::min(all.begin, bytes_of(segment).begin), bytes_of(segment).end};
    }
    return all;
  }

  Index dynamic(Elf64_Sxword tag) const {
    const Elf64_Dyn* entry = map->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? static_cast<Index>(entry->d_un.d_val) : 0;
  }

  // The loader has added the base to these, unless the section is read-only.
  template <class T>
  const T* table(Elf64_Sxword tag) const {
    const auto base = static_cast<Index>(map->l_addr);
    return reinterpret_cast<const T*>(bytes_at(dynamic(tag) + (dynamic(tag) < base ? base : 0)));
  }
};

void write_slot(const Object& object, void** slot, void* value) {
  const Range bytes = Range{0, sizeof value}.shifted(address_of(slot));
  const Range page = outer_pages(bytes);
  bool is_writable = false;
  bool is_sealed = false;
  for (const Elf64_Phdr& segment : object.segments) {
    const Range own = object.bytes_of(segment);
    is_writable |= segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 && covers(own, bytes);
    is_sealed |= segment.p_type == PT_GNU_RELRO && meet(own, page) && page.end <= own.end;
  }
  if (!is_writable || bytes.begin % bytes.size() != 0) return;
  const std::lock_guard one_at_a_time(control_lock());
  if (is_sealed && mprotect(bytes_at(page.begin), page.size(), PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*slot).store(value);
  if (is_sealed) mprotect(bytes_at(page.begin), page.size(), PROT_READ);
}

bool remember(const Object& object, const char* symbol, Library definer) {
  void* memory = std::malloc(sizeof(Former));
  if (memory == nullptr) return false;
  auto* former = new (memory) Former{object.extent(), key_of(symbol), definer, formers};
  while (!formers.compare_exchange_weak(former->older, former)) {
  }
  return true;
}

// Where another definition follows ours in the global scope, we were there from the start. An import that is
// not ours then has been kept from us on purpose. So has one that holds neither its symbol nor a lazy stub.
void rebind(const Object& object, const Elf64_Rela& relocation, void* own_handle) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) return;
  const char* symbol = object.table<char>(DT_STRTAB) +
                       object.table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)].st_name;
  if (!std::string_view(symbol).ends_with('_') && std::strstr(symbol, "cblas_") == nullptr) return;
  void* ours = dlsym(own_handle, symbol);
  if (!is_in_this_front(ours) || dlsym(RTLD_NEXT, symbol) != nullptr) return;
  auto** slot =
      reinterpret_cast<void**>(bytes_at(static_cast<Index>(object.map->l_addr + relocation.r_offset)));
  void* bound = std::atomic_ref(*slot).load();
  if (bound == ours || bound == nullptr) return;
  const bool is_inside = meet(object.extent(), Range{0, 1}.shifted(address_of(bound)));
  const Library definer = library_at(bound);
  if (definer.find(symbol) == bound) {
    if (remember(object, symbol, definer)) write_slot(object, slot, ours);
    return;
  }
  if (definer) dlclose(definer.handle);
  if (type == R_X86_64_JUMP_SLOT && is_inside) write_slot(object, slot, ours);
}

void rebind(void* handle, void* own_handle) {
  Object object;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &object.map) != 0) return;
  for_each_object([&](const dl_phdr_info& each) {
    if (each.dlpi_name == object.map->l_name) object.segments = {each.dlpi_phdr, each.dlpi_phnum};
    return !object.segments.empty();
  });
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& relocation :
         std::span(object.table<Elf64_Rela>(table), object.dynamic(size) / sizeof(Elf64_Rela)))
      rebind(object, relocation, own_handle);
  }
}

// dlopen may not be called from within the loader's own iteration, so each object takes a pass of its own.
bool find_name(int number, std::span<char> name) {
  return for_each_object([&](const dl_phdr_info& each) {
    return number-- == 0 && std::snprintf(name.data(), name.size(), "%s", each.dlpi_name) >= 0;
  });
}

}  // namespace

void rebind_imports() {
  Dl_info own{};
  dladdr(&replaces_libblas, &own);
  void* own_handle = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  std::array<char, PATH_MAX> name{};
  for (int number = 0; own_handle != nullptr && find_name(number, name); ++number) {
    void* handle = dlopen(number == 0 ? nullptr : name.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    rebind(handle, own_handle);
    dlclose(handle);
  }
  dlerror();  // The program must not find our searches there.
}

Library library_before_rebinding(const char* symbol, const void* caller) {
  const std::uint64_t key = key_of(symbol);
  for (const Former* former = formers; former != nullptr; former = former->older) {
    if (former->symbol == key && meet(former->importer, Range{0, 1}.shifted(address_of(caller))))
      return former->definer;
  }
  return {};
}

}  // namespace offblas
