// Matrix times vector for a dense matrix with contiguous rows: GROUP_ROWS rows for each work-group.

KERNEL(GROUP_SIZE) gemv_fast_rotated(GEMV_PARAMETERS) {
  local Value shared[GROUP_ROWS][GROUP_SIZE];
  const Slice slice = locate_slice(a, GROUP_ROWS, slice_cols);
  const int item = get_local_id(0);
  Value sums[GROUP_ROWS];
  UNROLLED for (int r = 0; r < GROUP_ROWS; ++r) sums[r] = ZERO;
  for (long j = slice.begin + item * VECTOR_WIDTH; j < slice.end; j += GROUP_SIZE * VECTOR_WIDTH) {
    Run rows[GROUP_ROWS];
    UNROLLED for (int r = 0; r < GROUP_ROWS; ++r) {
      rows[r] = read_run(a_data + address(a, min(slice.row + r, a.rows - 1), j), 1, slice.end - j);
    }
    const Run weights = read_run(x_data + address(x, j, 0), x.row_stride, slice.end - j);
    UNROLLED for (int r = 0; r < GROUP_ROWS; ++r) {
      FOR_RUN(e) {
        sums[r] +=
            multiply(as_viewed(a, widen_input(rows[r].at[e])), as_viewed(x, widen_input(weights.at[e])));
      }
    }
  }
  UNROLLED for (int r = 0; r < GROUP_ROWS; ++r) shared[r][item] = sums[r];
  for (int distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < distance) {
      UNROLLED for (int r = 0; r < GROUP_ROWS; ++r) shared[r][item] += shared[r][item + distance];
    }
  }
  if (item == 0) {
    for (int r = 0; r < GROUP_ROWS && slice.row + r < a.rows; ++r)
      partials[slice.partials + slice.row + r] = shared[r][0];
  }
}
