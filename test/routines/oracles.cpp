// What is right: reference BLAS, and for the extensions their definitions.
#include "test/routines/libraries.hpp"
#include "test/routines/recipes.hpp"

namespace offblas::test {
namespace {

Index place(Index i, Index size, Index increment) { return (increment < 0 ? i + 1 - size : i) * increment; }

// A zero factor does not read its operand, and a real one scales each part alone.
Complex64 times(Complex64 factor, Complex64 value) {
  return factor == 0.0 ? 0 : factor.imag() == 0 ? factor.real() * value : factor * value;
}

}  // namespace

void by_reference(Call& call) { perform(call, reference_library()); }

// 16-bit elements go to the reference as floats.
void by_reference_as(const std::string& routine, Call& call) {
  call.routine = routine;
  for (Argument& argument : call.arguments) {
    if (auto* scalar = std::get_if<Scalar>(&argument)) scalar->element = widened(scalar->element);
    if (auto* array = std::get_if<Array>(&argument)) array->element = widened(array->element);
  }
  by_reference(call);
}

void axpby_by_definition(Call& call) {
  const Index n = call.nth<Index>(0);
  for (Index i = 0; i < n; ++i) {
    Complex64& y = call.nth<Array>(1).values[place(i, n, call.nth<Index>(2))];
    const Complex64 x = call.nth<Array>(0).values[place(i, n, call.nth<Index>(1))];
    y = rounded(times(call.nth<Scalar>(0).value, x) + times(call.nth<Scalar>(1).value, y),
                call.nth<Array>(1).element);
  }
}

void sum_by_definition(Call& call) {
  const Index increment = call.nth<Index>(1);
  for (Index i = 0; increment > 0 && i < call.nth<Index>(0); ++i) {
    const Complex64 x = call.nth<Array>(0).values[i * increment];
    call.result += x.real() + x.imag();
  }
}

void position_by_definition(Call& call) {
  const Index increment = call.nth<Index>(1);
  const Array& x = call.nth<Array>(0);
  const bool by_magnitude = call.routine[2] == 'a' || is_complex(x.element);
  const auto key = [&](Index i) {
    const Complex64 value = x.values[i * increment];
    const double plain = by_magnitude ? std::fabs(value.real()) + std::fabs(value.imag()) : value.real();
    return rounded(call.routine.ends_with("min") ? -plain : plain, widened(x.element)).real();
  };
  if (increment <= 0 || call.nth<Index>(0) == 0) return;
  Index best = 0;
  for (Index i = 1; i < call.nth<Index>(0); ++i) best = key(i) > key(best) ? i : best;
  call.result = static_cast<double>(best + (call.in_c ? 0 : 1));
}

void matcopy_by_definition(Call& call) {
  const bool row_major = call.nth<Letter>(0).code == 101;
  const int trans = call.nth<Letter>(1).code;
  const std::vector<Complex64> a = call.nth<Array>(0).values;
  std::vector<Complex64>& b = call.nth<Array>(call.routine[1] == 'i' ? 0 : 1).values;
  const auto at = [&](Index i, Index j, Index leading) {
    return row_major ? i * leading + j : i + j * leading;
  };
  const Complex64 alpha = call.nth<Scalar>(0).value;
  const std::array<Index, 4> sizes{call.nth<Index>(0), call.nth<Index>(1), call.nth<Index>(2),
                                   call.nth<Index>(3)};
  for (Index i = 0; i < sizes[0]; ++i) {
    for (Index j = 0; j < sizes[1]; ++j) {
      const Complex64 value = a[at(i, j, sizes[2])];
      b[trans == 112 || trans == 113 ? at(j, i, sizes[3]) : at(i, j, sizes[3])] =
          times(alpha, trans >= 113 ? std::conj(value) : value);
    }
  }
}

// The triangle of what GEMM gives.
void gemmt_by_definition(Call& call) {
  Call full = call;
  const auto uplo = full.arguments.begin() + (call.in_c ? 1 : 0);
  *uplo = uplo[1];
  uplo[1] = uplo[2];
  uplo[2] = call.nth<Index>(0);
  Array& whole = full.nth<Array>(2);
  whole.values.resize(call.nth<Index>(0) * call.nth<Index>(4));
  whole.writable.assign(whole.values.size(), true);
  by_reference_as(call.routine.substr(0, 5), full);
  Array& c = call.nth<Array>(2);
  for (size_t i = 0; i < c.values.size(); ++i) {
    if (c.writable[i]) c.values[i] = whole.values[i];
  }
}

}  // namespace offblas::test
