// LU and Cholesky of each member of a stack. Whether a pivot is exactly zero depends on rounding, so a member
// that comes near to that is declined. The program's own LAPACK then says whether it is singular.

#define LEAST_PIVOT_SHARE (64 * EPSILON)  // For each row.

#define STRIP 16  // The steps that reach the rest of a member together. core/stack/kernels.cpp has it too.
#define RUN 8

INLINE Matrix block(Matrix a, int i, int j, int rows, int cols) {
  return (Matrix){&AT(a, i, j), a.down, a.across, rows, cols};
}

// C -= A B. A lane takes a run of a column at a time.
INLINE void subtract_product(Matrix c, Matrix a, Matrix b, int depth) {
  FOR_OWN(index, 0, (c.rows + RUN - 1) / RUN * c.cols) {
    const int first = index / c.cols * RUN;
    const int col = index % c.cols;
    Value held[RUN];
    UNROLLED for (int u = 0; u < RUN; ++u) held[u] = AT(c, min(first + u, c.rows - 1), col);
    _Pragma("unroll 2") for (int l = 0; l < depth; ++l) {
      const Value factor = AT(b, l, col);
      UNROLLED for (int u = 0; u < RUN; ++u) held[u] -=
          multiply(AT(a, min(first + u, c.rows - 1), l), factor);
    }
    UNROLLED for (int u = 0; u < RUN; ++u) if (first + u < c.rows) AT(c, first + u, col) = held[u];
  }
  MEET();
}

// A copy of [A B], and for each column of A its pivot and the least that this may be. A strip of columns is
// factored in a copy of its own, whose columns are contiguous.
typedef struct {
  Matrix w, pivots, limits, strip;
} Elimination;

INLINE Elimination elimination_of(Member member) {
  const int n = member.a.rows;
  const Matrix w = by_rows(member.scratch, n, n + member.b.cols);
  const Matrix lists = transposed(by_rows(end_of(w), 2 + STRIP, n));
  return (Elimination){w, lists, corner(lists, 0, 1), corner(lists, 0, 2)};
}

// With partial pivoting, of the strip that begins at element (first, first). The rest of the matrix gets its
// exchanges. Returns whether those are an odd number.
INLINE bool factor_strip(Member member, Elimination e, Matrix strip, int first) {
  bool is_odd = false;
  for (int j = 0; j < strip.cols; ++j) {
    int p = j;
    Real best = 0;
    _Pragma("unroll 8") for (int i = j; i < strip.rows; ++i) {
      const Real size = magnitude(AT(strip, i, j));
      p = size > best ? i : p;
      best = fmax(best, size);
    }
    const Value pivot = AT(strip, p, j);
    is_odd ^= p != j;
    decline_if(member, !(best > real_part(AT(e.limits, first + j, 0)) && best < 1 / LEAST_NORMAL));
    if (LANE == 0) AT(e.pivots, first + j, 0) = pivot;
    MEET();
    FOR_OWN(col, 0, e.w.cols - first) {
      const Matrix holder = col < strip.cols ? strip : corner(e.w, first, first);
      const Value top = AT(holder, p, col);
      AT(holder, p, col) = AT(holder, j, col);
      AT(holder, j, col) = top;
    }
    MEET();
    FOR_OWN(i, j + 1, strip.rows) {
      const Value multiplier = AT(strip, i, j) = divide(AT(strip, i, j), pivot);
      const Matrix top = transposed(block(strip, j, j + 1, 1, strip.cols - j - 1));
      subtract_multiple(transposed(corner(strip, i, j + 1)), top, multiplier);
    }
    MEET();
  }
  return is_odd;
}

// Makes the copy triangular, and does not keep L. Returns whether it has exchanged an odd number of rows.
INLINE bool eliminate(Member member, Elimination e) {
  const Matrix w = e.w;
  const int n = w.rows;
  FOR_OWN(j, 0, w.cols) {
    Real largest = 0;
    for (int i = 0; i < n; ++i) {
      AT(w, i, j) =
          j < n ? element(member.a_data, member.a, i, j) : element(member.b_data, member.b, i, j - n);
      largest = fmax(largest, magnitude(AT(w, i, j)));
    }
    if (j < n) AT(e.limits, j, 0) = ONE * fmax(n * LEAST_PIVOT_SHARE * largest, LEAST_NORMAL);
  }
  MEET();
  bool is_odd = false;
  for (int first = 0; first < n; first += STRIP) {
    const Matrix rest = corner(w, first, first);
    const int width = min(STRIP, rest.rows);
    const Matrix strip = block(e.strip, 0, 0, rest.rows, width);
    FOR_OWN(k, 0, rest.rows * width) AT(strip, k / width, k % width) = AT(rest, k / width, k % width);
    MEET();
    is_odd ^= factor_strip(member, e, strip, first);
    FOR_OWN(col, 0, rest.cols) {
      for (int i = 0; i < width; ++i) {
        Value value = col < width ? AT(strip, i, col) : AT(rest, i, col);
        for (int l = 0; l < (col < width ? 0 : i); ++l) value -= multiply(AT(strip, i, l), AT(rest, l, col));
        AT(rest, i, col) = value;
      }
    }
    MEET();
    subtract_product(corner(rest, width, width), corner(strip, width, 0), corner(rest, 0, width), width);
  }
  return is_odd;
}

INLINE void solve(Member member) {
  const Elimination e = elimination_of(member);
  const Matrix w = e.w;
  const int n = w.rows;
  eliminate(member, e);
  for (int end = n; end > 0; end -= STRIP) {
    const int first = max(end - STRIP, 0);
    FOR_OWN(col, n, w.cols) {
      for (int i = end - 1; i >= first; --i) {
        Value rest = AT(w, i, col);
        for (int j = i + 1; j < end; ++j) rest -= multiply(AT(w, i, j), AT(w, j, col));
        AT(w, i, col) = rest = divide(rest, AT(e.pivots, i, 0));
        AT(member.x, i, col - n) = rest;
        decline_if(member, !is_finite(rest));
      }
    }
    MEET();
    subtract_product(block(w, 0, n, first, w.cols - n), corner(w, 0, first), corner(w, first, n),
                     end - first);
  }
}

// With a value to fill, that gets the logarithm of its size, and X its sign.
INLINE void determinant(Member member) {
  const Elimination e = elimination_of(member);
  Value fraction = eliminate(member, e) ? -ONE : ONE;
  if (LANE != 0) return;
  int exponent = 0;
  for (int j = 0; j < e.w.rows; ++j) {
    const int of_pivot = exponent_of(AT(e.pivots, j, 0));
    fraction = multiply(fraction, shifted(AT(e.pivots, j, 0), -of_pivot));
    const int carried = exponent_of(fraction);
    fraction = shifted(fraction, -carried);
    exponent += of_pivot + carried;
  }
  const Real size = COMPLEX ? hypot(real_part(fraction), imaginary_part(fraction)) : magnitude(fraction);
  const Value result = member.value_count == 0 ? shifted(fraction, exponent)
                       : COMPLEX               ? fraction / size
                                               : ONE * sign(real_part(fraction));
  if (member.value_count > 0) *member.values = log(size) + exponent * BY_PRECISION(M_LN2_F, M_LN2);
  AT(member.x, 0, 0) = result;
  decline_if(member, !is_finite(result));
}

// The columns of `r` are the rows of L.
INLINE void cholesky(Member member) {
  const int n = member.a.rows;
  Matrix r = by_rows(member.scratch, n, n);
  for (int j = 0; j < n; ++j) {
    r.rows = j;
    const Matrix row = corner(r, 0, j);
    const Real original = real_part(element(member.a_data, member.a, j, j));
    const Real square = original - real_part(inner_product(row, row));
    decline_if(member, !(square > fmax(n * LEAST_PIVOT_SHARE * original, LEAST_NORMAL)));
    const Real root = sqrt(square);
    FOR_OWN(i, 0, n) {
      Value value = i == j ? ONE * root : ZERO;
      if (i > j)
        value = (element(member.a_data, member.a, i, j) - inner_product(row, corner(r, 0, i))) / root;
      AT(member.x, i, j) = AT(r, j, i) = value;
    }
    MEET();
  }
}

STACK_KERNELS(solve, 0)
STACK_KERNELS(determinant, 0)
STACK_KERNELS(cholesky, 0)
