// What the three matrix-vector kernels share. A work-group takes some rows and one slice of the columns,
// and leaves its sums in partials[slice * rows + row] for sum_slices.

#define GEMV_PARAMETERS                                                                                      \
  global const Input *restrict a_data, View a, global const Input *restrict x_data, View x, long slice_cols, \
      global Value *restrict partials

typedef struct {
  long row, begin, end, partials;
} Slice;

INLINE Slice locate_slice(View a, long group_rows, long slice_cols) {
  const long row_groups = (a.rows + group_rows - 1) / group_rows;
  const long index = get_group_id(0) / row_groups;
  const Slice slice = {(get_group_id(0) - index * row_groups) * group_rows, index * slice_cols,
                       min(a.cols, (index + 1) * slice_cols), index * a.rows};
  return slice;
}
