// A = X S Y^T for each member of a stack, none of which is wide. The sweeps are Demmel's and Kahan's, which
// find even the least value as exactly as the band defines it.

#define TOLERANCE EPSILON

// It subtracts nothing, and so loses no digit.
INLINE void sweep_without_shift(Band band, Span span) {
  local Real* d = band.diagonal;
  local Real* e = band.beside;
  Rotation right = {1, 0, 0}, left = {1, 0, 0};
  for (int k = span.first; k < span.last; ++k) {
    right = rotation_for(d[k] * right.cosine, e[k], band.right, k);
    if (k > span.first) e[k - 1] = left.sine * right.length;
    left = rotation_for(left.cosine * right.length, d[k + 1] * right.sine, band.left, k);
    d[k] = left.length;
  }
  const Real bottom = d[span.last] * right.cosine;
  d[span.last] = bottom * left.cosine;
  e[span.last - 1] = bottom * left.sine;
}

INLINE void sweep_with_shift(Band band, Span span, Real shift) {
  local Real* d = band.diagonal;
  local Real* e = band.beside;
  const Real top = d[span.first];
  Real lead = (fabs(top) - shift) * (sign(top) + shift / top);
  Real bulge = e[span.first];
  for (int k = span.first; k < span.last; ++k) {
    const Rotation right = rotation_for(lead, bulge, band.right, k);
    if (k > span.first) e[k - 1] = right.length;
    const Real beside = right.cosine * e[k] - right.sine * d[k];
    const Real next = right.cosine * d[k + 1];
    const Rotation left =
        rotation_for(right.cosine * d[k] + right.sine * e[k], right.sine * d[k + 1], band.left, k);
    d[k] = left.length;
    d[k + 1] = left.cosine * next - left.sine * beside;
    e[k] = lead = left.cosine * beside + left.sine * next;
    if (k + 1 < span.last) {
      bulge = left.sine * e[k + 1];
      e[k + 1] *= left.cosine;
    }
  }
}

// Of the triangle with f and h on its diagonal.
INLINE Real smaller_singular_value(Real f, Real g, Real h) {
  const Real larger = (hypot(fabs(f) + fabs(h), g) + hypot(fabs(f) - fabs(h), g)) / 2;
  return fabs(f) / larger * fabs(h);
}

INLINE bool is_negligible(Real beside, Real size) { return fabs(beside) <= TOLERANCE * size + LEAST_NORMAL; }

// Through the lowest block that is not yet diagonal. `bound` follows the least singular value of the rows
// above, which tells where the block splits.
INLINE Span sweep(Band band, int last) {
  local Real* d = band.diagonal;
  local Real* e = band.beside;
  while (last > 0 && is_negligible(e[last - 1], fabs(d[last]))) --last;
  int first = last;
  while (first > 0 && e[first - 1] != 0) --first;
  Real bound = fabs(d[first]), least = bound, largest = bound;
  for (int k = first; k < last; ++k) {
    if (is_negligible(e[k], bound)) {
      e[k] = 0;
      first = k + 1;
      bound = least = largest = fabs(d[first]);
    } else {
      bound = fabs(d[k + 1]) * (bound / (bound + fabs(e[k])));
      least = fmin(least, bound);
      largest = fmax(largest, fmax(fabs(e[k]), fabs(d[k + 1])));
    }
  }
  const Span span = {first, last};
  if (first == last) return span;
  const Real shift = smaller_singular_value(d[last - 1], e[last - 1], d[last]);
  const bool would_lose_digits = 128 * band.order * least <= largest;
  if (would_lose_digits || shift <= sqrt(EPSILON) * fabs(d[first])) {
    sweep_without_shift(band, span);
  } else {
    sweep_with_shift(band, span, shift);
  }
  return span;
}

INLINE void svd(Member member) {
  const int n = member.a.cols;
  const Matrix w = by_rows(member.scratch, member.a.rows, n);
  const Matrix rows = corner(transposed(w), 1, 0);
  global Value* taus = end_of(w);
  const Band band = band_in(member.band, n);
  const int exponent = copy_if_even(member, w);
  for (int step = 0; step < 2 * n - 1; ++step) {
    const int j = step / 2;
    const bool is_row = step % 2 == 1;
    const Reflector reflector = clear_column(corner(is_row ? rows : w, j, j));
    if (LANE == 0) {
      taus[is_row ? n + j : j] = reflector.tau;
      (is_row ? band.beside : band.diagonal)[j] = reflector.beta;
    }
  }
  const int wanted = member.y.cols;
  const bool is_reversed = put_large_end_first(band);  // That transposes it too.
  const Vectors left = unit_vectors((global Real*)(taus + 2 * n), wanted, is_reversed);
  const Vectors right = unit_vectors(left.data + wanted * wanted, wanted, is_reversed);
  diagonalise(member, band, is_reversed ? right : left, is_reversed ? left : right);
  FOR_OWN(k, 0, n) {
    const int place = place_value(member, band, k, true, exponent);
    place_vector(member.x, place, left, k, 1);
    place_vector(member.y, place, right, k, band.diagonal[k] < 0 ? -1 : 1);
  }
  FOR_OWN(col, n, member.x.cols) {
    for (int i = 0; i < w.rows; ++i) AT(member.x, i, col) = i == col ? ONE : ZERO;
  }
  MEET();
  apply_reflectors(w, taus, n, member.x);
  apply_reflectors(rows, taus + n, n - 1, corner(member.y, 1, 0));
}

STACK_KERNELS(svd, BAND_ROWS)
