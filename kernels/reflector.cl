// Householder's reflector, H = I - tau v v^H, from the first element of a column and the squares of the rest.

// H^H (alpha, x) = (beta, 0), where v is 1 and then `reciprocal` times x over 2 to the `exponent`.
typedef struct {
  Value tau, reciprocal;
  Real beta;
  int exponent;
} Reflector;

INLINE Real square_of(Value value) {
  return real_part(value) * real_part(value) + (COMPLEX ? imaginary_part(value) * imaginary_part(value) : 0);
}

INLINE Reflector plain_reflector(Value alpha, Real squares) {
  const Real beta = -copysign(sqrt(square_of(alpha) + squares), real_part(alpha));
  return (Reflector){(beta * ONE - alpha) / beta, divide(ONE, alpha - beta * ONE), beta};
}

// Within a matrix that has been scaled to about one. No square overflows, and one that underflows is
// negligible.
INLINE Reflector reflector_near_one(Value alpha, Real squares) {
  if (squares + imaginary_part(alpha) * imaginary_part(alpha) < LEAST_NORMAL / EPSILON)
    return (Reflector){ZERO, ZERO, real_part(alpha)};
  return plain_reflector(alpha, squares);
}

// The squares are those of x over 2 to the `exponent`, which brings their sum near one.
INLINE Reflector reflector_of_any_size(Value alpha, Real squares, int exponent) {
  if (squares == 0 && imaginary_part(alpha) == 0) return (Reflector){ZERO, ZERO, real_part(alpha)};
  const int common = max(exponent, exponent_of(alpha));
  const Reflector h = plain_reflector(shifted(alpha, -common), ldexp(squares, 2 * (exponent - common)));
  return (Reflector){h.tau, h.reciprocal, ldexp(h.beta, common), common};
}

// The columns of a reduction's `steps`, which has a row for each. core/lapack/two_sided.cpp has them too.
#define TAU 0
#define BETA 1
#define DIAGONAL 2
