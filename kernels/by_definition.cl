// Products, one sum for each work-item, straight from the views.

// Stands in for the fast kernels when the alarm is raised, and passes over the zeros that the reference
// passes over. In a product of two terms, a zero is skipped only if the other term has one in its place.
// A launch takes some of the elements of C, counted down its columns, and some of the depth.
KERNEL(GROUP_SIZE)
by_definition(global const Input* a_data, View a, global const Input* b_data, View b, Factor alpha,
              global const Input* other_a_data, View other_a, global const Input* other_b_data, View other_b,
              global Output* c_data, View c, Factor beta, global const Signals* signals, Alarm alarm,
              long first, long end, long first_depth, long end_depth) {
  if (!alarm_raised(signals, alarm)) return;
  for (long index = first + item_index(); index < end; index += get_global_size(0)) {
    const long i = index % c.rows;
    const long j = index / c.rows;
    if (!is_stored(c, i, j)) continue;
    Value earlier = ZERO, sum = ZERO;
    for (long l = first_depth; l < end_depth; ++l) {
      if (l % SUM_RUN == 0) earlier += sum, sum = ZERO;
      if (!is_stored(a, i, l) || !is_stored(b, l, j)) continue;
      const Value x = element(a_data, a, i, l);
      const Value y = element(b_data, b, l, j);
      if (is_skipped(a, i, l, x) && is_zero(element(other_a_data, other_a, i, l))) continue;
      if (is_skipped(b, l, j, y) && is_zero(element(other_b_data, other_b, l, j))) continue;
      sum += multiply(x, y);
    }
    update(c_data, c, i, j, alpha, earlier + sum, beta);
  }
}

// Many small products in one launch. The views are of the first member, and the others follow at a stride.
KERNEL(GROUP_SIZE)
batch(global const Input* a_data, View a, long a_stride, global const Input* b_data, View b, long b_stride,
      global Output* c_data, View c, long c_stride, long members, Factor alpha, Factor beta) {
  const long column = item_index() / c.rows;
  const long member = column / c.cols;
  const long i = item_index() - column * c.rows;
  const long j = column - member * c.cols;
  if (member >= members) return;
  Value sum = ZERO;
  for (long first = 0; present(alpha) && first < a.cols; first += SUM_RUN) {
    Value run = ZERO;
    for (long l = first; l < min(first + SUM_RUN, a.cols); ++l) {
      run += multiply(dense_element(a_data + member * a_stride, a, i, l),
                      dense_element(b_data + member * b_stride, b, l, j));
    }
    sum += run;
  }
  update(c_data + member * c_stride, c, i, j, alpha, sum, beta);
}
