// The ways in which libraries spell the BLAS symbols.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>

namespace offblas {

enum class Flavour : std::uint8_t {
  plain,    // dgemm_, cblas_dgemm. Integers have 32 bits, unless the library shows otherwise.
  scipy,    // scipy_dgemm_, scipy_cblas_dgemm: pip's SciPy.
  scipy64,  // scipy_dgemm_64_, scipy_cblas_dgemm64_: pip's NumPy 2.
  plain64,  // dgemm_64_, cblas_dgemm64_: pip's NumPy 1, Julia.
  suffix64  // The same in Fortran, and cblas_dgemm_64: MKL, and the reference from 3.12 on.
};

constexpr bool has_wide_integers(Flavour flavour) { return flavour >= Flavour::scipy64; }

enum class Interface : std::uint8_t {
  fortran,
  cblas,
  cblas_sub,    // A function whose result goes to a last argument,
  fortran_sub,  // and the same in Fortran, for the reference's CBLAS.
  lapack,
  numpy  // One of its loops, which has no exported name.
};

constexpr bool is_c(Interface interface) {
  return interface == Interface::cblas || interface == Interface::cblas_sub;
}

using SymbolName = std::array<char, 64>;

inline SymbolName symbol_name(const char* routine, Interface interface, Flavour flavour) {
  const bool scipy = flavour == Flavour::scipy || flavour == Flavour::scipy64;
  constexpr std::array<const char*, 6> endings{"_", "", "_sub", "sub_", "_", ""};
  SymbolName name{};
  std::snprintf(name.data(), name.size(), "%s%s%s%s%s", scipy ? "scipy_" : "",
                is_c(interface) ? "cblas_" : "", routine, endings[static_cast<size_t>(interface)],
                !has_wide_integers(flavour)                       ? ""
                : flavour == Flavour::suffix64 && is_c(interface) ? "_64"
                                                                  : "64_");
  return name;
}

}  // namespace offblas
