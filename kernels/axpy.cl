// Elementwise maps on vectors: x = xx x + xy y and y = yx x + yy y. See Map in core/operation.hpp.

KERNEL(GROUP_SIZE)
axpy(global Input* x_data, View x, global Input* y_data, View y, Factor xx, Factor xy, Factor yx, Factor yy) {
  const long i = item_index() * VECTOR_WIDTH;
  if (i >= y.rows) return;
  Run xs = {0};
  Run ys = {0};
  if (present(xx) || present(yx)) xs = read_down(x_data, x, i, 0);
  if (present(xy) || present(yy)) ys = read_down(y_data, y, i, 0);
  FOR_RUN(e) {
    const Value old_x = as_viewed(x, widen_input(xs.at[e]));
    const Value old_y = widen_input(ys.at[e]);
    xs.at[e] = narrow(combine(xx, old_x, xy, old_y));
    ys.at[e] = narrow(combine(yx, old_x, yy, old_y));
  }
  if (present(xx) || present(xy)) write_down(x_data, x, i, 0, xs);
  write_down(y_data, y, i, 0, ys);
}

// With a zero increment on an output, each step depends on the one before.
KERNEL(1)
axpy_in_order(global Input* x_data, View x, global Input* y_data, View y, Factor xx, Factor xy, Factor yx,
              Factor yy) {
  for (long i = 0; i < y.rows; ++i) {
    const Value old_x = present(xx) || present(yx) ? dense_element(x_data, x, i, 0) : ZERO;
    const Value old_y = present(xy) || present(yy) ? dense_element(y_data, y, i, 0) : ZERO;
    y_data[address(y, i, 0)] = narrow(combine(yx, old_x, yy, old_y));
    if (present(xx) || present(xy)) x_data[address(x, i, 0)] = narrow(combine(xx, old_x, xy, old_y));
  }
}
