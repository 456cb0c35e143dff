// Householder's reflectors, H = I - tau v v^H, within one member of a stack. They are LAPACK's, sign for
// sign.

typedef struct {
  Value tau;
  Real beta;
} Reflector;

// Turns the first column into the v, with its leading one, for which H^H leaves only `beta` of that column.
INLINE Reflector make_reflector(Matrix a) {
  const Value lead = AT(a, 0, 0);
  Real largest = 0;
  for (int i = 1; i < a.rows; ++i) largest = fmax(largest, magnitude(AT(a, i, 0)));
  const bool is_needed = largest > 0 || imaginary_part(lead) != 0;
  const int reach = BY_PRECISION(120, 1000);
  const Real unit = ldexp((Real)1, -clamp(exponent_of(ONE * fmax(largest, magnitude(lead))), -reach, reach));
  Real earlier = 0, sum = 0;
  for (int i = 0; i < a.rows; ++i) {
    if (i % 32 == 0) earlier += sum, sum = 0;
    const Value scaled = AT(a, i, 0) * unit;
    sum += real_part(multiply(scaled, conjugate(scaled)));
  }
  const Real beta = -copysign(sqrt(earlier + sum), real_part(lead));
  const Value gap = lead * unit - ONE * beta;
  const Value factor = is_needed ? divide(ONE, gap) : ZERO;
  MEET();
  FOR_OWN(i, 0, a.rows) AT(a, i, 0) = i == 0 ? ONE : multiply(AT(a, i, 0) * unit, factor);
  MEET();
  return (Reflector){is_needed ? gap / -beta : ZERO, is_needed ? beta / unit : real_part(lead)};
}

// Of the first column of C.
INLINE void reflect(Matrix v, Value tau, Matrix c) {
  subtract_multiple(c, v, multiply(tau, inner_product(v, c)));
}

// Makes the first column a reflector, and applies its adjoint to the others.
INLINE Reflector clear_column(Matrix a) {
  const Reflector reflector = make_reflector(a);
  FOR_OWN(col, 1, a.cols) reflect(a, conjugate(reflector.tau), corner(a, 0, col));
  MEET();
  return reflector;
}

// C = H(1) ... H(count) C. The vectors begin on the diagonal of V.
INLINE void apply_reflectors(Matrix v, global const Value* taus, int count, Matrix c) {
  FOR_OWN(col, 0, c.cols) {
    for (int j = count - 1; j >= 0; --j) reflect(corner(v, j, j), taus[j], corner(c, j, col));
  }
}
