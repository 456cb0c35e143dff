// Matrix times vector for any structure and strides: a row for each work-item.

KERNEL(GROUP_SIZE) gemv(GEMV_PARAMETERS) {
  const Slice slice = locate_slice(a, GROUP_SIZE, slice_cols);
  const long i = slice.row + get_local_id(0);
  if (i >= a.rows) return;
  const long end = min(slice.end, end_of_nonzeros(a, i));
  Value sum = ZERO;
  for (long j = max(slice.begin, first_nonzero(a, i)); j < end; ++j) {
    const Value entry = element(a_data, a, i, j);
    const Value weight = element(x_data, x, j, 0);
    if (!is_skipped(a, i, j, entry) && !is_skipped(x, j, 0, weight)) sum += multiply(entry, weight);
  }
  partials[slice.partials + i] = sum;
}
