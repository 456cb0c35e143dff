// LU and Cholesky of each member of a stack. Whether a pivot is exactly zero depends on rounding, so a member
// that comes near to that is declined. The program's own LAPACK then says whether it is singular.

#define LEAST_PIVOT_SHARE (64 * EPSILON)  // For each row.

// Makes a copy of [A B] triangular, with partial pivoting. U's diagonal is the first column of `notes`, and L
// is not kept. Returns whether it has exchanged an odd number of rows.
INLINE bool eliminate(Member member, Matrix w, Matrix notes) {
  const int n = w.rows;
  const Matrix multipliers = corner(notes, 0, 1);
  const Matrix limits = corner(notes, 0, 2);
  FOR_OWN(j, 0, w.cols) {
    Real largest = 0;
    for (int i = 0; i < n; ++i) {
      AT(w, i, j) =
          j < n ? element(member.a_data, member.a, i, j) : element(member.b_data, member.b, i, j - n);
      largest = fmax(largest, magnitude(AT(w, i, j)));
    }
    if (j < n) AT(limits, j, 0) = ONE * fmax(n * LEAST_PIVOT_SHARE * largest, LEAST_NORMAL);
  }
  MEET();
  bool is_odd = false;
  for (int j = 0; j < n; ++j) {
    int p = j;
    Real best = 0;
    for (int i = j; i < n; ++i) {
      const Real size = magnitude(AT(w, i, j));
      p = size > best ? i : p;
      best = fmax(best, size);
    }
    const Value pivot = AT(w, p, j);
    is_odd ^= p != j;
    decline_if(member, !(best > real_part(AT(limits, j, 0)) && best < 1 / LEAST_NORMAL));
    FOR_OWN(i, j + 1, n) AT(multipliers, i, 0) = divide(AT(w, i == p ? j : i, j), pivot);
    if (LANE == 0) AT(notes, j, 0) = pivot;
    MEET();
    FOR_OWN(col, j + 1, w.cols) {
      const Value top = AT(w, p, col);
      AT(w, p, col) = AT(w, j, col);
      AT(w, j, col) = top;
      subtract_multiple(corner(w, j + 1, col), corner(multipliers, j + 1, 0), top);
    }
    MEET();
  }
  return is_odd;
}

INLINE Matrix notes_after(Matrix w) { return transposed(by_rows(end_of(w), 3, w.rows)); }

INLINE void solve(Member member) {
  const int n = member.a.rows;
  const Matrix w = by_rows(member.scratch, n, n + member.b.cols);
  const Matrix notes = notes_after(w);
  eliminate(member, w, notes);
  FOR_OWN(col, n, w.cols) {
    for (int i = n - 1; i >= 0; --i) {
      Value rest = AT(w, i, col);
      for (int j = i + 1; j < n; ++j) rest -= multiply(AT(w, i, j), AT(w, j, col));
      AT(w, i, col) = rest = divide(rest, AT(notes, i, 0));
      AT(member.x, i, col - n) = rest;
      decline_if(member, !is_finite(rest));
    }
  }
}

// With a value to fill, that gets the logarithm of its size, and X its sign.
INLINE void determinant(Member member) {
  const Matrix w = by_rows(member.scratch, member.a.rows, member.a.rows);
  const Matrix notes = notes_after(w);
  Value fraction = eliminate(member, w, notes) ? -ONE : ONE;
  if (LANE != 0) return;
  int exponent = 0;
  for (int j = 0; j < w.rows; ++j) {
    const int of_pivot = exponent_of(AT(notes, j, 0));
    fraction = multiply(fraction, shifted(AT(notes, j, 0), -of_pivot));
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
