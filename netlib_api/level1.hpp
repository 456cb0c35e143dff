// Descriptions of the routines on vectors.
#pragma once

#include "netlib_api/operands.hpp"

namespace offblas::describe {

template <class T>
Map nothing(T* y) {
  return {.y = vector(y, 0, 1)};
}

template <class T>
Map axpby(Index n, Lazy<T> alpha, const T* x, Increment incx, Lazy<T> beta, T* y, Increment incy) {
  if (n <= 0) return nothing(y);
  return {vector(x, n, incx), vector(y, n, incy), factor(*alpha), factor(*beta)};
}

template <class T>
Map axpy(Index n, Lazy<T> alpha, const T* x, Increment incx, T* y, Increment incy) {
  if (n <= 0 || !factor(*alpha).present()) return nothing(y);
  return {vector(x, n, incx), vector(y, n, incy), literal(*alpha), one};
}

template <class T>
Map copy(Index n, const T* x, Increment incx, T* y, Increment incy) {
  return {vector(x, n, incx), vector(y, n, incy), one, zero};
}

template <class T>
Map swap(Index n, T* x, Increment incx, T* y, Increment incy) {
  return {.x = vector(x, n, incx), .y = vector(y, n, incy), .yx = one, .xy = one};
}

// Zero multiplies like any other factor here, and so keeps a NaN.
template <class T, class Alpha = T>
Map scal(Index n, Lazy<Alpha> alpha, T* x, Increment incx) {
  if (n <= 0 || *incx <= 0) return nothing(x);
  return {.y = vector(x, n, incx), .yy = factor(*alpha).is_one() ? one : literal(*alpha)};
}

template <class T>
Map rot(Index n, T* x, Increment incx, T* y, Increment incy, Lazy<RealOf<T>> c, Lazy<RealOf<T>> s) {
  if (n <= 0) return nothing(y);
  return {vector(x, n, incx), vector(y, n, incy), literal(-*s), literal(*c), literal(*c), literal(*s)};
}

// The flag in h[0] says which elements of the matrix are stored, and what the others are.
template <class T>
Map rotm(Index n, T* x, Increment incx, T* y, Increment incy, const T* h) {
  if (n <= 0 || h[0] == -2) return nothing(y);
  const bool has_diagonal = h[0] != 0;
  const bool has_corners = h[0] <= 0;
  return {.x = vector(x, n, incx),
          .y = vector(y, n, incy),
          .yx = has_corners ? literal(h[2]) : minus_one,
          .yy = has_diagonal ? literal(h[4]) : one,
          .xx = has_diagonal ? literal(h[1]) : one,
          .xy = has_corners ? literal(h[3]) : one};
}

using Kind = Reduction::Kind;

template <class T, class Sum = Wide<T>>
Total<Sum> dot(Index n, const T* x, Increment incx, const T* y, Increment incy) {
  return {{Kind::dot, vector(x, n, incx), vector(y, n, incy)}};
}

template <class T>
Total<T> dotc(Index n, const T* x, Increment incx, const T* y, Increment incy) {
  return {{Kind::dot, conjugated(vector(x, n, incx)), vector(y, n, incy)}};
}

inline Total<float, double> sdsdot(Index n, float start, const float* x, Increment incx, const float* y,
                                   Increment incy) {
  return {dot(n, x, incx, y, incy).reduction, start};
}

template <class T>
Total<RealOf<T>, T> nrm2(Index n, const T* x, Increment incx) {
  return {{Kind::sum_of_squares, vector(x, n, incx)}};
}

template <class T, Kind kind>
Total<RealOf<T>, T> total(Index n, const T* x, Increment incx) {
  return {{kind, forward_vector(x, n, incx)}};
}

// A lone element wins unread.
template <class T, Kind kind>
Position find(Index n, const T* x, Increment incx) {
  static constexpr T any{};
  return {{kind, forward_vector(n == 1 ? &any : x, n, incx)}};
}

template <class T>
constexpr auto asum = total<T, Kind::sum_of_magnitudes>;
template <class T>
constexpr auto sum = total<T, Kind::sum>;
template <class T>
constexpr auto iamax = find<T, Kind::largest_magnitude>;
template <class T>
constexpr auto iamin = find<T, Kind::smallest_magnitude>;

// Complex numbers have no order but that of their magnitudes.
template <class T>
constexpr auto imax = find<T, Complex<T> ? Kind::largest_magnitude : Kind::largest>;
template <class T>
constexpr auto imin = find<T, Complex<T> ? Kind::smallest_magnitude : Kind::smallest>;

}  // namespace offblas::describe
