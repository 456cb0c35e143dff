// Moving and measuring whole matrices for LAPACK's algorithms.

#define FOR_OWN_ELEMENT(view, i, j)        \
  const long j = item_index() / view.rows; \
  const long i = item_index() - j * view.rows

// Gives the stored part of a matrix the values of a view times 2 to the `exponent`, with each column times a
// weight if there are any.
KERNEL(GROUP_SIZE)
assign(global Value* to_data, View to, global const Value* from_data, View from,
       global const Value* weight_data, View weights, int is_weighted, int exponent) {
  FOR_OWN_ELEMENT(to, i, j);
  if (j >= to.cols || !is_stored(to, i, j)) return;
  Value value = element(from_data, from, i, j);
  if (exponent != 0) value = shifted(value, exponent);
  to_data[address(to, i, j)] =
      is_weighted ? multiply(value, dense_element(weight_data, weights, j, 0)) : value;
}

// Column j becomes the column of a real matrix that element j of `order` names. A zero loses its sign.
KERNEL(GROUP_SIZE)
gather(global Value* to_data, View to, global const Real* from_data, View from, global const Real* order_data,
       View order) {
  FOR_OWN_ELEMENT(to, i, j);
  if (j >= to.cols) return;
  to_data[address(to, i, j)] =
      ONE * from_data[address(from, i, (long)order_data[address(order, j, 0)])] + ZERO;
}

// Row i becomes the row that element i of `order` names.
KERNEL(GROUP_SIZE)
pick_rows(global Value* to_data, View to, global const Value* from_data, View from,
          global const Real* order_data, View order) {
  FOR_OWN_ELEMENT(to, i, j);
  if (j >= to.cols) return;
  to_data[address(to, i, j)] = element(from_data, from, (long)order_data[address(order, i, 0)], j);
}

// Turns a dense matrix upside down. There is a work-item for each element of its upper half.
KERNEL(GROUP_SIZE) reverse_rows(global Value* data, View a) {
  const long j = item_index() / ((a.rows + 1) / 2);
  const long i = item_index() % ((a.rows + 1) / 2);
  if (j >= a.cols) return;
  const Value upper = data[address(a, i, j)];
  data[address(a, i, j)] = data[address(a, a.rows - 1 - i, j)];
  data[address(a, a.rows - 1 - i, j)] = upper;
}

// Each work-group takes a column, from the row that the list has for it, and puts its norm there instead.
KERNEL(GROUP_SIZE)
column_norms(global const Value* data, View a, global Real* list_data, View list, int is_euclidean) {
  local int largest;
  local Real sums[GROUP_SIZE];
  const int item = get_local_id(0);
  const long j = get_group_id(0);
  const long first = (long)list_data[address(list, j, 0)] + item;
  if (item == 0) largest = NO_EXPONENT;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  int own = NO_EXPONENT;
  for (long i = first; i < a.rows; i += GROUP_SIZE) own = max(own, exponent_of(element(data, a, i, j)));
  atomic_max(&largest, own);
  barrier(CLK_LOCAL_MEM_FENCE);
  Real earlier = 0, sum = 0;
  for (long i = first; i < a.rows; i += GROUP_SIZE) {
    if (i / GROUP_SIZE % SUM_RUN == 0) earlier += sum, sum = 0;
    const Value value = shifted(element(data, a, i, j), -largest);
    const Real square = real_part(multiply(value, conjugate(value)));
    sum += is_euclidean ? square : sqrt(square);
  }
  sums[item] = sum += earlier;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item != 0) return;
  for (int other = 1; other < GROUP_SIZE; ++other) sum += sums[other];
  list_data[address(list, j, 0)] = ldexp(is_euclidean ? sqrt(sum) : sum, largest);
}

INLINE int measure_of(Value value) { return is_finite(value) ? exponent_of(value) : INT_MAX; }
INLINE Real as_listed(int measure) { return measure == INT_MAX ? NAN : measure; }

// Each work-group lists the largest exponent in its share of a matrix, or a NaN if that is not all finite.
KERNEL(GROUP_SIZE) measure(global const Value* data, View a, global Real* list_data, View list) {
  local int largest;
  if (get_local_id(0) == 0) largest = NO_EXPONENT;
  barrier(CLK_LOCAL_MEM_FENCE);
  int own = NO_EXPONENT;
  for (long index = item_index(); index < a.rows * a.cols; index += get_num_groups(0) * GROUP_SIZE)
    own = max(own, measure_of(element(data, a, index % a.rows, index / a.rows)));
  atomic_max(&largest, own);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) list_data[address(list, get_group_id(0), 0)] = as_listed(largest);
}

// Likewise for each row. Row i counts towards row i % list.rows of the list, and column j towards its column
// j % list.cols. A work-item fills one element.
KERNEL(GROUP_SIZE) measure_rows(global const Value* data, View a, global Real* list_data, View list) {
  FOR_OWN_ELEMENT(list, first_row, first_col);
  if (first_col >= list.cols) return;
  int own = NO_EXPONENT;
  for (long i = first_row; i < a.rows; i += list.rows) {
    _Pragma("unroll 4") for (long j = first_col; j < a.cols; j += list.cols) own =
        max(own, measure_of(element(data, a, i, j)));
  }
  list_data[address(list, first_row, first_col)] = as_listed(own);
}
