// C = alpha S + beta C, where S is the sum of `slices` dense matrices, added in a fixed order.

KERNEL(GROUP_SIZE)
sum_slices(global const Value* restrict partials, int slices, global Output* c_data, View c, Factor alpha,
           Factor beta, global const Signals* signals, Alarm alarm) {
  const long j = item_index() / c.rows;
  const long i = item_index() - j * c.rows;
  if (j >= c.cols || !is_stored(c, i, j) || stands_down(signals, alarm)) return;
  Value sum = ZERO;
  _Pragma("unroll 8") for (int slice = 0; slice < slices; ++slice) {
    sum += partials[item_index() + slice * c.rows * c.cols];
  }
  update(c_data, c, i, j, alpha, sum, beta);
}
