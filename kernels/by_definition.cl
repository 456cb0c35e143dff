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
