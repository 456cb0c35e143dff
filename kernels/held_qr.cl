// Householder QR of a panel, whose columns are dealt out ITEM_COLS to a work-group. That applies the
// reflectors of all earlier groups as they arrive, and then makes its own.

// Squares are summed three times over: as they are, and of the column multiplied and divided by 2 to the
// RESCUE. The first sum serves if it lies between SAFE_SQUARES and its reciprocal.
#define SAFE_SQUARES BY_PRECISION(0x1p90f, 0x1p900)
#define RESCUE BY_PRECISION(88, 600)
#define RESCUE_FACTOR BY_PRECISION(0x1p88f, 0x1p600)

INLINE Reflector reflector_for(Value alpha, local const Sums* sums) {
  const Real plain = real_part(sums->totals[0]);
  const bool is_small = plain < 1 / SAFE_SQUARES;
  const bool is_large = plain > SAFE_SQUARES;
  if (!is_small && !is_large && square_of(alpha) <= SAFE_SQUARES) return plain_reflector(alpha, plain);
  const Real squares = real_part(sums->totals[is_small ? 1 : is_large ? 2 : 0]);
  const int own = exponent_of((Value)(squares)) / 2;
  return reflector_of_any_size(alpha, ldexp(squares, -2 * own), own + (is_large - is_small) * RESCUE);
}

// Of the first column, from row j down.
INLINE Reflector make_reflector(Row* held, int rows, int j, local Sums* sums, local Value* alpha) {
  Real plain = 0, raised = 0, lowered = 0;
  FOR_ROWS(i, j + 1, rows) {
    plain += square_of(held[u][0]);
    raised += square_of(held[u][0] * RESCUE_FACTOR);
    lowered += square_of(held[u][0] * (1 / RESCUE_FACTOR));
  }
  FOR_ROWS(i, j, j + 1) { *alpha = held[u][0]; }
  sums->shares[0][LANE] = plain;
  sums->shares[1][LANE] = raised;
  sums->shares[2][LANE] = lowered;
  add_up(sums, 3);
  return reflector_for(*alpha, sums);
}

// The work-item with row j has tau in place of v's leading one.
INLINE void reflect(Row* held, int rows, int j, Vector v, local Sums* sums, local Value* tau) {
  Row products;
  FOR_COLS(c) products[c] = ZERO;
  FOR_ROWS(i, j, j + 1) {
    *tau = v[u];
    v[u] = ONE;
  }
  FOR_ROWS(i, j, rows) FOR_COLS(c) products[c] += multiply(conjugate(v[u]), held[u][c]);
  FOR_COLS(c) sums->shares[c][LANE] = products[c];
  add_up(sums, ITEM_COLS);
  FOR_COLS(c) products[c] = multiply(conjugate(*tau), sums->totals[c]);
  FOR_ROWS(i, j, is_zero(*tau) ? 0 : rows) FOR_COLS(c) held[u][c] -= multiply(v[u], products[c]);
}

KERNEL(GROUP_SIZE) factor(FACTOR_PARAMETERS(Value)) {
  local Sums sums;
  local Value alpha;
  local Value taus[2];
  const Mail mail = THE_MAIL;
  const int rows = a.rows;
  const int first = (first_group + get_group_id(0)) * ITEM_COLS;
  const int end = min(first + ITEM_COLS, (int)a.cols);
  Row held[ITEM_ROWS];
  Vector v;
  FOR_ROWS(i, 0, rows) FOR_COLS(c) held[u][c] = OWN(&AT(a, 0, min(first + c, end - 1)));

  for (int j = 0; j < first; ++j) {
    receive(mail, j, 1, j, rows, v);
    reflect(held, rows, j, v, &sums, &taus[j % 2]);
  }

  // Registers cannot be indexed, so each step moves the columns to the left.
  for (int j = first; j < end; ++j) {
    const Reflector h = make_reflector(held, rows, j, &sums, &alpha);
    FOR_ROWS(i, j, h.exponent != 0 ? rows : 0) held[u][0] = shifted(held[u][0], -h.exponent);
    FOR_ROWS(i, j, rows) {
      v[u] = i == j ? h.tau : multiply(h.reciprocal, held[u][0]);
      post(mail, j, i, 1, v[u]);
    }
    FOR_ROWS(i, 0, rows) {
      OWN(&AT(a, 0, j)) = i < j || is_zero(h.tau) ? held[u][0] : i > j ? v[u] : h.beta * ONE;
      FOR_COLS(c) if (c > 0) held[u][c - 1] = held[u][c];
    }
    if (LANE == 0) AT(list, origin + j, 0) = h.tau;
    reflect(held, rows, j, v, &sums, &taus[j % 2]);
  }
}
