// Gives the stored part of a matrix the values of a view, with each column times a weight if there are any.

KERNEL(GROUP_SIZE)
assign(global Value* to_data, View to, global const Value* from_data, View from,
       global const Value* weight_data, View weights, int is_weighted) {
  const long j = item_index() / to.rows;
  const long i = item_index() - j * to.rows;
  if (j >= to.cols || !is_stored(to, i, j)) return;
  const Value value = element(from_data, from, i, j);
  to_data[address(to, i, j)] =
      is_weighted ? multiply(value, dense_element(weight_data, weights, j, 0)) : value;
}
