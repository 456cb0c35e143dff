// Our extensions are OpenBLAS's. Some of the same names have other arguments elsewhere: ?omatcopy and
// ?imatcopy in AMD's AOCL-BLAS, ?axpby in PSBLAS, and ?gemmt in OpenBLAS 0.3.22 and 0.3.23.
#include "netlib_api/signatures.hpp"

#include <algorithm>

namespace offblas {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// Null if the library is another.
const char* openblas_configuration(const Library& library) {
  for (const char* name : {"openblas_get_config", "openblas_get_config64_", "scipy_openblas_get_config",
                           "scipy_openblas_get_config64_"}) {
    if (void* function = library.find(name)) return reinterpret_cast<const char* (*)()>(function)();
  }
  return nullptr;
}

}  // namespace

bool shares_our_signature(const Library& library, std::string_view routine, const char* name,
                          Flavour flavour) {
  // A library that only links a BLAS has that one's marks in its scope too.
  const auto defines = [&](Interface interface) {
    return library.defines_together(name, symbol_name("dgemm", interface, flavour).data());
  };
  if (!defines(Interface::fortran) && !defines(Interface::cblas)) return false;

  if (const char* configuration = openblas_configuration(library))
    return !routine.ends_with("gemmt") || !has_any(configuration, {" 0.3.22", " 0.3.23"});
  const bool is_widespread = has_any(routine, {"axpby", "gemmt", "gemm3m", "gemm_batch"});
  if (library.find("MKL_Get_Version") != nullptr)
    return is_widespread || routine.ends_with("amin") || routine == "hgemm";
  return is_widespread && library.find("bli_info_get_version_str") != nullptr;
}

}  // namespace offblas
