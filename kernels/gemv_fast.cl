// Matrix times vector for a dense matrix with contiguous columns: a run of rows for each work-item.

INLINE void add_column(Value sums[VECTOR_WIDTH], View a, Run column, View x, Value weight) {
  if (x.skips_zeros && is_zero(weight)) return;
  FOR_RUN(e) sums[e] += multiply(as_viewed(a, widen_input(column.at[e])), weight);
}

KERNEL(GROUP_SIZE) gemv_fast(GEMV_PARAMETERS) {
  const Slice slice = locate_slice(a, GROUP_SIZE * VECTOR_WIDTH, slice_cols);
  const long i = slice.row + get_local_id(0) * VECTOR_WIDTH;
  if (i >= a.rows) return;
  Value sums[VECTOR_WIDTH];
  FOR_RUN(e) sums[e] = ZERO;
  long j = slice.begin;
  if (is_whole_run(a_data + address(a, i, j), 1, a.rows - i) && a.col_stride % VECTOR_WIDTH == 0) {
    for (; j + UNROLL <= slice.end; j += UNROLL) {
      Run columns[UNROLL];
      UNROLLED for (int u = 0; u < UNROLL; ++u) columns[u] =
          *(global const Run*)(a_data + address(a, i, j + u));
      UNROLLED for (int u = 0; u < UNROLL; ++u)
          add_column(sums, a, columns[u], x, dense_element(x_data, x, j + u, 0));
    }
  }
  for (; j < slice.end; ++j)
    add_column(sums, a, read_down(a_data, a, i, j), x, dense_element(x_data, x, j, 0));
  FOR_RUN(e) if (i + e < a.rows) partials[slice.partials + i + e] = sums[e];
}
