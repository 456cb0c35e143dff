// Finding BLAS libraries: among those that are loaded, and those that are installed.
#pragma once

#include <cstdint>

#include "netlib_api/flavour.hpp"

namespace offblas {

// Whether this front is libblas.so.3, and not the preload. Each of the two defines it.
extern const bool replaces_libblas;

// The code addresses that a search holds for.
struct Callers {
  std::uintptr_t first = 0;
  std::uintptr_t span = UINTPTR_MAX;

  bool include(const void* caller) const { return reinterpret_cast<std::uintptr_t>(caller) - first <= span; }
};

// A handle on a library and those that it needs. They stay loaded for good.
struct Library {
  void* handle = nullptr;

  explicit operator bool() const { return handle != nullptr; }

  // Null if it has none, or only this front's.
  void* find(const char* symbol) const;

  // Whether both come from one file.
  bool defines_together(const char* symbol, const char* other) const;

  // Whether it is libblas.so.3 of offblas, which does all that we would.
  bool is_offblas() const;

  // Whether its plain names take 64-bit integers.
  bool takes_wide_integers() const;
};

// If the address is in a library that is loaded.
Library library_at(const void* address);
bool is_in_this_front(const void* address);

// The library that defines `symbol` among those that were loaded together with the code at `address`.
Library local_definer(const void* address, const char* symbol);

// The library that would have got `symbol` from `caller` without the preload, and who else that goes for.
Library programs_library(const char* symbol, const void* caller, Callers& callers);

// What OFFBLAS_CPU_BLAS names, and the best one installed. Either may be empty.
Library chosen_library();
Library installed_library();

// For a program that has none of its own. It may be empty.
Library installed_lapack();

}  // namespace offblas
