// Putting a handler in front of the static destructors of a driver's libraries. It needs libc alone.
//
// A library registers them through __cxa_atexit, from the moment that its constructors start. No symbol of
// ours can precede libc's in a program that opened its BLAS with dlopen, so the library's own slot for that
// function is filled in before then.
#include "offload/engine/exit_gate.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <span>

namespace offblas {

int at_exit(void (*function)(void*), void* argument, void* library) asm("__cxa_atexit");

namespace {

thread_local bool loads_drivers = false;
void (*before_destructors)() = nullptr;

struct Destructor {
  void (*function)(void*);
  void* object;
};

void pass_the_gate(void* entry) {
  const Destructor destructor = *static_cast<Destructor*>(entry);
  std::free(entry);
  before_destructors();
  destructor.function(destructor.object);
}

int at_exit_behind_the_gate(void (*function)(void*), void* object, void* library) {
  auto* entry = static_cast<Destructor*>(std::malloc(sizeof(Destructor)));
  if (entry == nullptr) return at_exit(function, object, library);
  *entry = {function, object};
  return at_exit(pass_the_gate, entry, library);
}

// Zero if the library's dynamic section has no such entry.
Elf64_Xword value_of(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader turns offsets into addresses only where it can write them.
template <class T>
T* pointer_into(const link_map& library, Elf64_Addr place) {
  const Elf64_Addr address = place < library.l_addr ? library.l_addr + place : place;
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// The slots of a lazily bound library are writable. Those of any other may have been sealed.
bool binds_lazily(const link_map& library) {
  return (value_of(library, DT_FLAGS) & DF_BIND_NOW) == 0 && (value_of(library, DT_FLAGS_1) & DF_1_NOW) == 0;
}

// Where the library keeps the address of a function that it calls. Null if it has no such slot.
void** slot_for(const link_map& library, const char* function) {
  const auto* symbols = pointer_into<const Elf64_Sym>(library, value_of(library, DT_SYMTAB));
  const auto* names = pointer_into<const char>(library, value_of(library, DT_STRTAB));
  const std::span slots(pointer_into<const Elf64_Rela>(library, value_of(library, DT_JMPREL)),
                        value_of(library, DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& slot : slots) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(slot.r_info)].st_name, function) == 0)
      return pointer_into<void*>(library, library.l_addr + slot.r_offset);
  }
  return nullptr;
}

void gate_library_at(const void* address) {
  Dl_info info{};
  link_map* library = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) return;
  void** slot = binds_lazily(*library) ? slot_for(*library, "__cxa_atexit") : nullptr;
  // dlclose would run the destructors too, and the handler would take that for an exit.
  if (slot != nullptr && dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr)
    *slot = reinterpret_cast<void*>(at_exit_behind_the_gate);
}

}  // namespace

// The profiler's hook. If the global scope has it, each library calls it just before its constructors run.
[[gnu::visibility("default")]] void before_constructors() asm("__gmon_start__");

void before_constructors() {
  if (loads_drivers) gate_library_at(__builtin_return_address(0));
}

[[gnu::visibility("default")]] GateDestructors gate_destructors asm(OFFBLAS_GATE_DESTRUCTORS);

void gate_destructors(void (*handler)()) {
  before_destructors = handler;
  loads_drivers = true;
}

}  // namespace offblas
