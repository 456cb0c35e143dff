// A = Q R for each member of a stack, and forming Q.

// X is replaced by its factors, unless it is declined. Y gets the factors tau.
INLINE void qr(Member member) {
  const Matrix x = member.x;
  const Matrix w = by_rows(member.scratch, x.rows, x.cols);
  FOR_OWN(index, 0, w.rows * w.cols) w.data[index] = AT(x, index / w.cols, index % w.cols);
  MEET();
  for (int j = 0; j < member.y.rows; ++j) {
    const Reflector reflector = clear_column(corner(w, j, j));
    if (LANE == 0) {
      AT(w, j, j) = ONE * reflector.beta;
      AT(member.y, j, 0) = reflector.tau;
    }
  }
  MEET();
  decline_unless_finite(member, w);
  MEET();
  FOR_OWN(index, 0, *member.is_done ? w.rows * w.cols : 0)
  AT(x, index / w.cols, index % w.cols) = w.data[index];
}

// A is viewed as a unit lower triangle, and B has the factors tau.
INLINE void form_q(Member member) {
  const Matrix x = member.x;
  const Matrix v = by_rows(member.scratch, x.rows, member.b.rows);
  global Value* taus = end_of(v);
  FOR_OWN(index, 0, v.rows * v.cols)
  v.data[index] = element(member.a_data, member.a, index / v.cols, index % v.cols);
  FOR_OWN(j, 0, v.cols) taus[j] = element(member.b_data, member.b, j, 0);
  FOR_OWN(index, 0, x.rows * x.cols)
  AT(x, index / x.cols, index % x.cols) = index / x.cols == index % x.cols ? ONE : ZERO;
  MEET();
  apply_reflectors(v, taus, v.cols, x);
  MEET();
  decline_unless_finite(member, x);
}

STACK_KERNELS(qr, 0)
STACK_KERNELS(form_q, 0)
