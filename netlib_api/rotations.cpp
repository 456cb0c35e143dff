// Constructing plane rotations. These touch no array, so only libblas.so.3 has them.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>

namespace {

// A type in which no square or product of the arguments overflows or underflows.
template <class Real>
using Roomy = std::conditional_t<std::is_same_v<Real, float>, double, long double>;

static_assert(std::numeric_limits<long double>::max_exponent > 4 * std::numeric_limits<double>::max_exponent);

// Leaves r in `a`, and in `b` the one number from which c and s can be rebuilt.
template <class Real>
void real_rotation(Real* a, Real* b, Real* c, Real* s) {
  const Roomy<Real> x = *a;
  const Roomy<Real> y = *b;
  const bool a_leads = std::fabs(x) > std::fabs(y);
  const Roomy<Real> r = std::copysign(std::sqrt(x * x + y * y), a_leads ? x : y);
  *c = y == 0 ? 1 : x == 0 ? 0 : static_cast<Real>(x / r);
  *s = y == 0 ? 0 : x == 0 ? 1 : static_cast<Real>(y / r);
  *a = static_cast<Real>(y == 0 ? x : x == 0 ? y : r);
  *b = y == 0 ? 0 : a_leads ? *s : *c != 0 ? 1 / *c : 1;
}

// r has the phase of a, or is real if a is zero.
template <class Real>
void complex_rotation(std::complex<Real>* a, const std::complex<Real>* b, Real* c, std::complex<Real>* s) {
  using Wide = std::complex<Roomy<Real>>;
  const Wide x = *a;
  const Wide y = *b;
  if (y == Wide{}) {
    *c = 1;
    *s = 0;
    return;
  }
  const auto squared = [](Wide z) { return z.real() * z.real() + z.imag() * z.imag(); };
  const auto size = std::sqrt(squared(x));
  const auto length = std::sqrt(squared(x) + squared(y));
  const Wide phase = x == Wide{} ? Wide(1) : x / size;
  *c = static_cast<Real>(size / length);
  *s = std::complex<Real>(phase * std::conj(y) / length);
  *a = std::complex<Real>(phase * length);
}

// Brings a scale factor within 4096^-2 to 4096^2, and returns what its row of H must be multiplied by.
template <class Real>
Real rescale(Real& d) {
  constexpr Real step = 4096;
  Real factor = 1;
  while (d != 0 && std::isfinite(d) && (std::fabs(d) <= 1 / (step * step) || std::fabs(d) >= step * step)) {
    const Real by = std::fabs(d) < 1 ? 1 / step : step;
    d /= by * by;
    factor *= by;
  }
  return factor;
}

// Finds H that zeroes the second element of (sqrt(d1) x, sqrt(d2) y). The flag, first in `stored`, says
// which elements of H follow: -2 none, -1 all, 0 those off the diagonal, 1 those on it.
template <class Real>
void modified_rotation(Real& d1, Real& d2, Real& x, Real y, Real* stored) {
  const Real p1 = d1 * x;
  const Real p2 = d2 * y;
  if (!(d1 < 0) && p2 == 0) {
    stored[0] = -2;
    return;
  }
  const bool first_leads = std::fabs(p1 * x) > std::fabs(p2 * y);
  // By columns: h11, h21, h12, h22.
  std::array<Real, 4> h =
      first_leads ? std::array<Real, 4>{1, -y / x, p2 / p1, 1} : std::array<Real, 4>{p1 / p2, -1, 1, x / y};
  const Real determinant = h[0] * h[3] - h[1] * h[2];
  if (d1 < 0 || (first_leads ? !(determinant > 0) : p2 * y < 0)) {  // No real rotation exists.
    d1 = d2 = x = 0;
    std::fill_n(stored, 5, 0);
    stored[0] = -1;
    return;
  }
  if (!first_leads) std::swap(d1, d2);
  d1 /= determinant;
  d2 /= determinant;
  const std::array<Real, 2> row_factors{rescale(d1), rescale(d2)};
  x = (first_leads ? x : y) * determinant * row_factors[0];
  const bool rescaled = row_factors[0] != 1 || row_factors[1] != 1;
  stored[0] = rescaled ? -1 : first_leads ? 0 : 1;
  for (size_t i = 0; i < h.size(); ++i) {
    const bool on_diagonal = i == 0 || i == 3;
    if (rescaled || on_diagonal != first_leads) stored[1 + i] = h[i] * row_factors[i % 2];
  }
}

using C = std::complex<float>;
using Z = std::complex<double>;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
void srotg_(float* a, float* b, float* c, float* s) { real_rotation(a, b, c, s); }
void drotg_(double* a, double* b, double* c, double* s) { real_rotation(a, b, c, s); }
void crotg_(C* a, const C* b, float* c, C* s) { complex_rotation(a, b, c, s); }
void zrotg_(Z* a, const Z* b, double* c, Z* s) { complex_rotation(a, b, c, s); }
void cblas_srotg(float* a, float* b, float* c, float* s) { real_rotation(a, b, c, s); }
void cblas_drotg(double* a, double* b, double* c, double* s) { real_rotation(a, b, c, s); }
void cblas_crotg(C* a, const C* b, float* c, C* s) { complex_rotation(a, b, c, s); }
void cblas_zrotg(Z* a, const Z* b, double* c, Z* s) { complex_rotation(a, b, c, s); }
void srotmg_(float* d1, float* d2, float* x, const float* y, float* h) {
  modified_rotation(*d1, *d2, *x, *y, h);
}
void drotmg_(double* d1, double* d2, double* x, const double* y, double* h) {
  modified_rotation(*d1, *d2, *x, *y, h);
}
void cblas_srotmg(float* d1, float* d2, float* x, float y, float* h) {
  modified_rotation(*d1, *d2, *x, y, h);
}
void cblas_drotmg(double* d1, double* d2, double* x, double y, double* h) {
  modified_rotation(*d1, *d2, *x, y, h);
}
}
#pragma GCC visibility pop
