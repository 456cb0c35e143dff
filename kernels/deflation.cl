// The device's share of deflating a Hessenberg matrix H: see core/lapack/qr_iteration.cpp.

// A = A U, for a small U. A work-group takes `lanes` rows, which is an odd number. Each sum has the same
// order however many rows there are, so eigenvalues do not depend on what else is asked for.
KERNEL(GROUP_SIZE) transform(global Value* a_data, View a, global const Value* u_data, View u, int lanes) {
  local Value held[SPAN * SPAN];
  const int row = get_group_id(0) * lanes, rows = min((int)a.rows - row, lanes), cols = a.cols;
  const bool is_by_columns = a.row_stride == 1;  // Loads go in the order of the storage.
  for (int at = get_local_id(0); at < rows * cols; at += GROUP_SIZE) {
    const int i = is_by_columns ? at % rows : at / cols, j = is_by_columns ? at / rows : at % cols;
    held[i + j * lanes] = dense_element(a_data, a, row + i, j);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int at = get_local_id(0); at < rows * cols; at += GROUP_SIZE) {
    const int i = at % rows, j = at / rows;
    Value sum = ZERO;
    for (int l = 0; l < cols; ++l) sum += multiply(held[i + l * lanes], u_data[address(u, l, j)]);
    a_data[address(a, row + i, j)] = as_viewed(a, sum);
  }
}

// Ahues and Tisseur's test of the element before the diagonal in row i, which spares the digits of small
// eigenvalues.
INLINE bool is_negligible(global const Value* data, View h, int i) {
  const Value earlier = data[address(h, i - 1, i - 1)], later = data[address(h, i, i)];
  const Real below = magnitude(data[address(h, i, i - 1)]), above = magnitude(data[address(h, i - 1, i)]);
  const Real least = LEAST_NORMAL / EPSILON;
  if (below <= least) return true;
  if (below > EPSILON * (magnitude(earlier) + magnitude(later))) return false;
  const Real own = magnitude(later), gap = magnitude(earlier - later);
  const Real size = fmax(below, above) + fmax(own, gap);
  return fmin(below, above) * (fmax(below, above) / size) <=
         fmax(least, EPSILON * fmin(own, gap) * (fmax(own, gap) / size));
}

// Clears what is negligible of the subdiagonal. The report gets the end of the matrix after its first column,
// and in that the row at which the block begins that reaches into that end. There is one work-group.
KERNEL(GROUP_SIZE) survey(global Value* h_data, View h, global Value* report_data, View report) {
  local int top;
  const int item = get_local_id(0), size = report.rows;
  if (item == 0) top = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 1 + item; i < h.rows; i += GROUP_SIZE) {
    if (!is_negligible(h_data, h, i)) continue;
    h_data[address(h, i, i - 1)] = ZERO;
    if (i <= h.rows - size) atomic_max(&top, i);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int at = item; at < size * (size + 1); at += GROUP_SIZE) {
    const int i = at % size, j = at / size;
    report_data[address(report, i, j)] =
        j == 0 ? ONE * (Real)top : h_data[address(h, h.rows - size + i, h.rows - size + j - 1)];
  }
}
