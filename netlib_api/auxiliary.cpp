// What libblas.so.3 exports besides routines: error handlers that a program may override, and small helpers.
#include <cstdarg>
#include <cstring>

#include "netlib_api/faults.hpp"
#include "netlib_api/numpy/takeover.hpp"

const bool offblas::replaces_libblas = true;
void offblas::watch_for_numpy(const void* /*caller*/) {}
void offblas::review_numpy() {}

namespace {

char upper_case(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

template <class Real>
Real sum_of_parts(const Real* z) {
  return std::fabs(z[0]) + std::fabs(z[1]);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The reference's CBLAS tells its handlers through these that the call came from C, and in which order.
int CBLAS_CallFromC = 0;
int RowMajorStrg = 0;

// Unlike the reference's, these two return: ending the program is not for a library to decide.
void cblas_xerbla(int position, const char* routine, const char* format, ...) {
  const bool renumbered = RowMajorStrg != 0 && std::strncmp(routine, "cblas_", 6) == 0 && routine[6] != '\0';
  offblas::print_bad_argument(
      routine, renumbered ? offblas::column_major_position(routine + 6, position - 1) + 1 : position);
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
}

// The hidden length is not read, so the name ends at its padding, its terminator or anything else odd.
void xerbla_(const char* name, const int* position) {
  size_t length = 0;
  const auto continues = [&](char letter) {
    return (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') || letter == '_';
  };
  while (length < 24 && continues(upper_case(name[length]))) ++length;
  if (CBLAS_CallFromC == 0) return offblas::print_bad_argument({name, length}, *position);
  std::array<char, 32> c_name{"cblas_"};
  for (size_t i = 0; i < length; ++i)
    c_name[6 + i] = name[i] >= 'A' && name[i] <= 'Z' ? static_cast<char>(name[i] - 'A' + 'a') : name[i];
  cblas_xerbla(*position + 1, c_name.data(), "");
}

int lsame_(const char* a, const char* b) { return static_cast<int>(upper_case(*a) == upper_case(*b)); }

float scabs1_(const float* z) { return sum_of_parts(z); }
double dcabs1_(const double* z) { return sum_of_parts(z); }
float cblas_scabs1(const float* z) { return sum_of_parts(z); }
double cblas_dcabs1(const double* z) { return sum_of_parts(z); }
void scabs1sub_(const float* z, float* result) { *result = sum_of_parts(z); }
void dcabs1sub_(const double* z, double* result) { *result = sum_of_parts(z); }

// The program's handler may well want the length.
void xerbla_with_length(const char* name, const int* position, size_t length) asm("xerbla_");

void xerbla_array_(const char* letters, const int* count, const int* position) {
  std::array<char, 33> name{};
  std::snprintf(name.data(), name.size(), "%-32.*s", std::clamp(*count, 0, 32), letters);
  xerbla_with_length(name.data(), position, name.size() - 1);
}
}
#pragma GCC visibility pop
