// The dynamic linker's search, done again for a symbol that we took.
#include "netlib_api/libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "netlib_api/installed.hpp"
#include "netlib_api/loaded_object.hpp"
#include "netlib_api/rebinding.hpp"
#include "offload/front/process.hpp"

namespace offblas {
namespace {

// The library that defines `symbol`, if the one at `address` has it in its scope.
Library definer_seen_from(const void* address, const char* symbol) {
  const Library scope = library_at(address);
  if (!scope) return {};
  const void* definition = scope.find(symbol);
  const Library definer = definition != nullptr ? library_at(definition) : Library{};
  dlclose(scope.handle);
  return definer;
}

// Calls visit(first, last) with the addresses of each loadable segment, until it returns true.
void for_each_segment(auto&& visit) {
  for_each_object([&](const dl_phdr_info& object) {
    return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum),
                               [&](const Elf64_Phdr& segment) {
                                 const std::uintptr_t first = object.dlpi_addr + segment.p_vaddr;
                                 return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
                                        visit(first, first + segment.p_memsz);
                               });
  });
}

// The caller's code segment, or for generated code, the gap between two libraries.
Callers neighbours_of(const void* caller) {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  std::uintptr_t low = 0;
  std::uintptr_t high = UINTPTR_MAX;
  for_each_segment([&](std::uintptr_t first, std::uintptr_t last) {
    const bool inside = first <= address && address <= last;
    if (inside || last < address) low = inside ? first : std::max(low, last + 1);
    if (inside || first > address) high = inside ? last : std::min(high, first - 1);
    return inside;
  });
  return {low, high - low};
}

// dlopen may not be called from within the loader's own iteration, so each library takes a pass of its own.
const void* code_of_library(int number) {
  const void* found = nullptr;
  for_each_segment([&](std::uintptr_t first, std::uintptr_t /*last*/) {
    if (number-- == 0) found = reinterpret_cast<const void*>(first);  // NOLINT(performance-no-int-to-ptr)
    return found != nullptr;
  });
  return found;
}

Library any_definer(const char* symbol, auto&& suits) {
  for (int number = 0; const void* code = code_of_library(number); ++number) {
    if (const Library other = definer_seen_from(code, symbol); other && suits(other)) return other;
  }
  return {};
}

// A BLAS that renames its routines may overlook some, as NumPy's and SciPy's have their batches.
bool has_overlooked(const Library& library, std::string_view symbol) {
  const auto has = [&](const char* name) { return library.find(name) != nullptr; };
  return !symbol.ends_with("64_") && !symbol.ends_with("_64") && !symbol.starts_with("scipy_") &&
         !has("dgemm_") && (has("dgemm_64_") || has("scipy_dgemm_") || has("scipy_dgemm_64_"));
}

Library library_by_scope(const char* symbol, const void* caller, Callers& callers) {
  if (const void* next = dlsym(RTLD_NEXT, symbol)) return library_at(next);
  // Python loads its modules, and with them their BLAS, out of the global scope: each may have its own.
  callers = neighbours_of(caller);
  if (const Library former = library_before_rebinding(symbol, caller)) return former;
  // A definition that comes before ours leaves only the slots that we took, so this is a tail call through
  // one.
  const void* first = dlsym(RTLD_DEFAULT, symbol);
  if (first != nullptr && !is_in_this_front(first)) {
    if (const Library former = library_before_rebinding(symbol, nullptr)) return former;
    if (const Library global = library_at(first)) return global;
  }
  if (const Library own = local_definer(caller, symbol)) return own;
  if (const Library former = library_before_rebinding(symbol, nullptr)) return former;
  // The caller may have come by way of another module's tail call, as scikit-learn does through SciPy.
  return any_definer(symbol, [&](const Library& each) { return !has_overlooked(each, symbol); });
}

// Julia's libblastrampoline may be forwarding to us.
bool is_trampoline(const Library& library) { return library.find("lbt_forward") != nullptr; }

Library open_blas(const char* name) {
  const Library library{dlopen(name, RTLD_LAZY | RTLD_LOCAL)};
  return library && !library.is_offblas() ? library : Library{};
}

}  // namespace

Library library_at(const void* address) {
  const char* path = path_at(address);
  return {path != nullptr && path[0] != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr};
}

Library local_definer(const void* address, const char* symbol) {
  const Library definer = definer_seen_from(opened_with(address), symbol);
  return definer ? definer : definer_seen_from(address, symbol);
}

bool is_in_this_front(const void* address) { return path_at(address) == path_at(&replaces_libblas); }

void* Library::find(const char* symbol) const {
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  return address != nullptr && !is_in_this_front(address) ? address : nullptr;
}

bool Library::defines_together(const char* symbol, const char* other) const {
  const char* path = path_at(find(symbol));
  return path != nullptr && path == path_at(find(other));
}

bool Library::is_offblas() const { return handle != nullptr && dlsym(handle, "offblas_version") != nullptr; }

bool Library::takes_wide_integers() const {
  // Read as 32 bits this count is 2, and the answer is the second element. Read as 64 it is negative.
  const auto count = static_cast<std::int64_t>(0xffffffff00000002);
  const std::int64_t increment = 1;
  const std::array<float, 2> x{1, 2};
  if (void* isamax = find("isamax_")) {
    using Fortran = int(const std::int64_t*, const float*, const std::int64_t*);
    return reinterpret_cast<Fortran*>(isamax)(&count, x.data(), &increment) == 0;
  }
  void* isamax = find("cblas_isamax");
  using C = int(std::int64_t, const float*, std::int64_t);
  return isamax != nullptr && reinterpret_cast<C*>(isamax)(count, x.data(), increment) == 0;
}

Library programs_library(const char* symbol, const void* caller, Callers& callers) {
  const Library usual = library_by_scope(symbol, caller, callers);
  if (!usual || !is_trampoline(usual)) return usual;
  const Library behind = any_definer(symbol, [](const Library& each) { return !is_trampoline(each); });
  return behind ? behind : usual;
}

Library chosen_library() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static Library library;
  pthread_once(&once, [] {
    const char* path = this_process().settings.cpu_blas.data();
    if (path[0] == '\0') return;
    library = open_blas(path);
    if (library) return;
    const char* cause = dlerror();
    std::fprintf(stderr,
                 "offblas: ignoring OFFBLAS_CPU_BLAS: expected the path of another BLAS library (%s)\n",
                 cause != nullptr && std::strstr(cause, path) != nullptr ? cause : path);
  });
  return library;
}

Library installed_library() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static Library library;
  pthread_once(&once, [] {
    for (const char* name : installed_blas_names) {
      library = open_blas(name);
      if (library) return;
    }
  });
  return library;
}

Library installed_lapack() {
  const Library blas = installed_library();
  return blas.find("dgetrf_") != nullptr ? blas : Library{dlopen("liblapack.so.3", RTLD_LAZY | RTLD_LOCAL)};
}

}  // namespace offblas
