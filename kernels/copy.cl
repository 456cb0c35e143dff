// Y = alpha X + beta Y for matrices whose columns are both contiguous.

KERNEL(GROUP_SIZE)
copy(global const Input* x_data, View x, global Input* y_data, View y, Factor alpha, Factor beta) {
  const long runs = (y.rows + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
  const long j = item_index() / runs;
  const long i = (item_index() - j * runs) * VECTOR_WIDTH;
  if (j >= y.cols) return;
  Run xs = {0};
  Run ys = {0};
  if (present(alpha)) xs = read_down(x_data, x, i, j);
  if (present(beta)) ys = read_down(y_data, y, i, j);
  FOR_RUN(e) {
    ys.at[e] = narrow(combine(alpha, as_viewed(x, widen_input(xs.at[e])), beta, widen_input(ys.at[e])));
  }
  write_down(y_data, y, i, j, ys);
}
