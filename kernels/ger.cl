// Updates of rank one and two: C = beta C + alpha a b + alpha2 a2 b2, for columns a and rows b.

KERNEL(GROUP_SIZE)
ger(global const Input* restrict a_data, View a, global const Input* restrict b_data, View b, Factor alpha,
    global const Input* restrict a2_data, View a2, global const Input* restrict b2_data, View b2,
    Factor alpha2, global Input* restrict c_data, View c, Factor beta) {
  const long runs = (c.rows + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
  const long col = item_index() / runs * ITEM_COLS;
  const long i = item_index() % runs * VECTOR_WIDTH;
  if (col >= c.cols) return;
  const Run xs = read_down(a_data, a, i, 0);
  const Run xs2 = present(alpha2) ? read_down(a2_data, a2, i, 0) : xs;
  Run columns[ITEM_COLS] = {0};
  UNROLLED for (int s = 0; s < ITEM_COLS; ++s) {
    if (present(beta) && col + s < c.cols) columns[s] = read_down(c_data, c, i, col + s);
  }
  UNROLLED for (int s = 0; s < ITEM_COLS; ++s) {
    const long j = col + s;
    if (j >= c.cols) break;
    const Value y = dense_element(b_data, b, 0, j);
    const Value y2 = present(alpha2) ? dense_element(b2_data, b2, 0, j) : ZERO;
    const bool column_skipped = b.skips_zeros && is_zero(y) && is_zero(y2);
    FOR_RUN(e) {
      const Value x = as_viewed(a, widen_input(xs.at[e]));
      const Value x2 = present(alpha2) ? as_viewed(a2, widen_input(xs2.at[e])) : ZERO;
      Value value = scale(beta, old_value(columns[s].at[e], c, i + e, j));
      if (!column_skipped && !(a.skips_zeros && is_zero(x) && is_zero(x2))) {
        value += multiply(x, scale(alpha, y));
        if (present(alpha2)) value += multiply(x2, scale(alpha2, y2));
      }
      columns[s].at[e] = new_value(value, c, i + e, j);
    }
    if (is_stored(c, i, j) && is_stored(c, i + VECTOR_WIDTH - 1, j)) {
      write_down(c_data, c, i, j, columns[s]);
    } else {
      FOR_RUN(e)
      if (i + e < c.rows && is_stored(c, i + e, j)) c_data[address(c, i + e, j)] = columns[s].at[e];
    }
  }
}
