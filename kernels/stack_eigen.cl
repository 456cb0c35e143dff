// Eigenvalues of each member of a stack, and its vectors if there is an X.

// The band is of about size one.
INLINE bool is_negligible(Band band, int k) {
  const Real rounding = EPSILON * EPSILON / 4;
  return band.beside[k] * band.beside[k] <=
         rounding * (fabs(band.diagonal[k] * band.diagonal[k + 1]) + rounding);
}

// With Wilkinson's shift, through the lowest block that is not yet diagonal.
INLINE Span sweep(Band band, int last) {
  local Real* d = band.diagonal;
  local Real* e = band.beside;
  while (last > 0 && is_negligible(band, last - 1)) --last;
  if (last == 0) return (Span){0, 0};
  int first = last - 1;
  while (first > 0 && !is_negligible(band, first - 1)) --first;
  if (first > 0) e[first - 1] = 0;

  const Real half_gap = (d[last - 1] - d[last]) / 2;
  const Real square = e[last - 1] * e[last - 1];
  const Real shift = d[last] - square / (half_gap + copysign(sqrt(half_gap * half_gap + square), half_gap));
  Real lead = d[first] - shift;
  Real bulge = e[first];
  for (int k = first; k < last; ++k) {
    const Rotation turn = rotation_for(lead, bulge, band.right, k);
    if (k > first) e[k - 1] = turn.length;
    const Real change = turn.sine * (d[k + 1] - d[k]) + 2 * turn.cosine * e[k];
    d[k] += turn.sine * change;
    d[k + 1] -= turn.sine * change;
    e[k] = lead = turn.cosine * change - e[k];
    if (k + 1 < last) {
      bulge = turn.sine * e[k + 1];
      e[k + 1] *= turn.cosine;
    }
  }
  return (Span){first, last};
}

// W = H^H W H, which is W - v w^H - w v^H, for w = p + weight v and p = tau W v.
INLINE void tridiagonalise(Matrix w, global Value* taus, Matrix p, Band band) {
  for (int j = 0; j + 1 < w.rows; ++j) {
    const Matrix v = corner(w, j + 1, j);
    const Matrix rest = corner(w, j + 1, j + 1);
    const Reflector reflector = make_reflector(v);
    p.rows = v.rows;
    FOR_OWN(i, 0, p.rows) AT(p, i, 0) = multiply(reflector.tau, inner_product(corner(rest, 0, i), v));
    if (LANE == 0) {
      taus[j] = reflector.tau;
      band.beside[j] = reflector.beta;
    }
    MEET();
    const Real weight = -real_part(multiply(reflector.tau, inner_product(p, v))) / 2;
    FOR_OWN(col, 0, rest.cols) {
      subtract_multiple(corner(rest, 0, col), v, conjugate(AT(p, col, 0) + 2 * weight * AT(v, col, 0)));
      subtract_multiple(corner(rest, 0, col), p, conjugate(AT(v, col, 0)));
    }
    MEET();
  }
  FOR_OWN(i, 0, w.rows) band.diagonal[i] = real_part(AT(w, i, i));
}

INLINE void eigen(Member member) {
  const int n = member.a.rows;
  const Matrix w = by_rows(member.scratch, n, n);
  global Value* taus = end_of(w);
  const Band band = band_in(member.band, n);
  const int exponent = copy_if_even(member, w);
  tridiagonalise(w, taus, by_rows(taus + n, n, 1), band);
  const Vectors vectors =
      unit_vectors((global Real*)(taus + 2 * n), member.x.cols, put_large_end_first(band));
  diagonalise(member, band, (Vectors){0, 0}, vectors);
  FOR_OWN(k, 0, n) place_vector(member.x, place_value(member, band, k, false, exponent), vectors, k, 1);
  MEET();
  apply_reflectors(corner(w, 1, 0), taus, n - 1, corner(member.x, 1, 0));
}

STACK_KERNELS(eigen, BAND_ROWS)
