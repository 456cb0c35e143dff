// Reporting bad arguments as the reference does.
#include "netlib_api/faults.hpp"

#include <dlfcn.h>

#include <cstring>

namespace offblas {

int column_major_position(const char* routine, int position) {
  struct Exchange {
    std::string_view routines;
    int first, second;
  };
  constexpr auto exchanges = std::to_array<Exchange>({{" gemm gemm3m symm hemm ", 3, 4},
                                                      {" gbmv ", 4, 5},
                                                      {" gemm gemm3m ", 8, 10},
                                                      {" trmm trsm ", 5, 6},
                                                      {" gemv gbmv ", 2, 3},
                                                      {" ger geru gerc ", 1, 2},
                                                      {" ger geru gerc her2 hpr2 ", 5, 7}});
  const bool is_mixed = std::strcmp(routine, "shgemm") == 0 || std::strcmp(routine, "sbgemm") == 0;
  std::array<char, 32> word{};
  std::snprintf(word.data(), word.size(), " %s ", routine + (is_mixed ? 2 : 1));
  for (const auto& [routines, first, second] : exchanges) {
    if (routines.find(word.data()) != std::string_view::npos && (position == first || position == second)) {
      return first + second - position;
    }
  }
  return position;
}

void report_faults(const Symbol& symbol, const Binding& binding, Faults faults, bool row_major) {
  if (binding.report_key != 0) this_record();  // The process has made a call.
  std::int64_t info = INT32_MAX;               // Right for an xerbla_ of either integer width.
  for (; faults != 0; faults &= faults - 1) {
    const int position = std::countr_zero(faults);
    info = std::min<std::int64_t>(
        info, row_major ? column_major_position(symbol.routine.data(), position) : position);
  }
  std::array<char, 32> name{};
  const size_t length = std::snprintf(name.data(), name.size(), "%-6s", symbol.routine.data());
  for (char& letter : name)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;

  // All three are looked up now, since the module that defines them may have been loaded after us.
  const auto set = [](const char* variable, bool value) {
    if (void* address = dlsym(RTLD_DEFAULT, variable)) *static_cast<int*>(address) = static_cast<int>(value);
  };
  set("CBLAS_CallFromC", is_c(symbol.interface));
  set("RowMajorStrg", row_major);
  void* xerbla = dlsym(RTLD_DEFAULT, "xerbla_");
  if (xerbla == nullptr) xerbla = binding.library.find("xerbla_");
  if (xerbla != nullptr) {
    reinterpret_cast<void (*)(const char*, const std::int64_t*, size_t)>(xerbla)(name.data(), &info, length);
  } else {
    print_bad_argument({name.data(), length}, static_cast<int>(info));
  }
  set("CBLAS_CallFromC", false);
  set("RowMajorStrg", false);
  dlerror();
}

void print_bad_argument(std::string_view routine, int position) {
  while (routine.ends_with(' ')) routine.remove_suffix(1);
  std::fprintf(stderr, "offblas: argument %d of %.*s has an illegal value\n", position,
               static_cast<int>(routine.size()), routine.data());
}

}  // namespace offblas
