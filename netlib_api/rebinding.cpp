// A slot changes by one aligned store, so a thread that is calling through it gets either function.
#include "netlib_api/rebinding.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <climits>
#include <cstdlib>
#include <mutex>

#include "netlib_api/loaded_object.hpp"
#include "offload/front/process.hpp"
#include "processor/processor.hpp"

namespace offblas {
namespace {

struct Former {
  Range importer;
  std::uint64_t symbol;
  Library definer;
  const Former* older;
};

constinit std::atomic<const Former*> formers = nullptr;

void write_slot(const LoadedObject& object, void** slot, void* value) {
  const Range bytes = Range{0, sizeof value}.shifted(address_of(slot));
  const Range page = outer_pages(bytes);
  bool is_writable = false;
  bool is_sealed = false;
  for (const Elf64_Phdr& segment : object.segments()) {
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

// A tail call does not show whose slot it came through. So no two slots of one name may stand for libraries
// whose integers differ.
bool remember(const LoadedObject& object, const char* symbol, Library definer) {
  const Library other = library_before_rebinding(symbol, nullptr);
  if (other && other.takes_wide_integers() != definer.takes_wide_integers()) return false;
  void* memory = std::malloc(sizeof(Former));
  if (memory == nullptr) return false;
  auto* former = new (memory) Former{object.extent(), key_of(symbol), definer, formers};
  while (!formers.compare_exchange_weak(former->older, former)) {
  }
  return true;
}

// Where the loader would send a lazy slot, if that is certain. It looks in the global scope first, unless the
// object was opened with RTLD_DEEPBIND, which nothing shows. With no definition there but ours, it finds us
// by itself.
const void* lazy_target(const LoadedObject& object, const char* symbol) {
  const void* global = dlsym(RTLD_DEFAULT, symbol);
  const void* local = local_definer(bytes_at(object.extent().begin), symbol).find(symbol);
  const bool came_with_the_program = !library_at(opened_with(bytes_at(object.extent().begin)));
  return came_with_the_program || local == nullptr || local == global ? global : nullptr;
}

// Where another definition follows ours in the global scope, we were there from the start. An import that is
// not ours then has been kept from us on purpose. So has one that holds neither its symbol nor a lazy stub.
// One that leads into the program itself stays too.
void rebind(const LoadedObject& object, const Elf64_Rela& relocation, void* own_handle) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  if (type != jump_slot && type != data_slot && type != address_slot) return;
  const char* symbol = object.table<char>(DT_STRTAB) +
                       object.table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)].st_name;
  if (!std::string_view(symbol).ends_with('_') && std::strstr(symbol, "cblas_") == nullptr) return;
  void* ours = dlsym(own_handle, symbol);
  if (!is_in_this_front(ours) || dlsym(RTLD_NEXT, symbol) != nullptr) return;
  auto** slot = reinterpret_cast<void**>(bytes_at(object.base() + static_cast<Index>(relocation.r_offset)));
  const void* target = std::atomic_ref(*slot).load();
  if (target == ours || target == nullptr) return;
  const auto definer_of = [&](const void* address) {
    const Library library = library_at(address);
    if (library && library.find(symbol) == address) return library;
    if (library) dlclose(library.handle);
    return Library{};
  };
  Library definer = definer_of(target);
  if (!definer && type == jump_slot && object.holds(target))
    definer = definer_of(lazy_target(object, symbol));
  if (definer && remember(object, symbol, definer)) write_slot(object, slot, ours);
}

// The object is open meanwhile. So it is fully relocated, and cannot go.
void rebind(void* handle, void* own_handle) {
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return;
  LoadedObject object;
  for_each_object([&](const dl_phdr_info& each) {
    if (each.dlpi_name == map->l_name) object = LoadedObject(each);
    return !object.segments().empty();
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
  void* own_handle = dlopen(path_at(&replaces_libblas), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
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
    if (former->symbol == key &&
        (caller == nullptr || meet(former->importer, Range{0, 1}.shifted(address_of(caller)))))
      return former->definer;
  }
  return {};
}

}  // namespace offblas
