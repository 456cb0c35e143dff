// Runs of VECTOR_WIDTH elements, moved by one instruction where their place in memory allows it.

typedef struct __attribute__((aligned(VECTOR_WIDTH * sizeof(Input)))) {
  Input at[VECTOR_WIDTH];
} Run;

#define FOR_RUN(e) UNROLLED for (int e = 0; e < VECTOR_WIDTH; ++e)

INLINE bool is_whole_run(global const Input* first, long stride, long count) {
  return stride == 1 && count >= VECTOR_WIDTH && (size_t)first % sizeof(Run) == 0;
}

// Only the first `count` elements exist. The rest read as zero.
INLINE Run read_run(global const Input* first, long stride, long count) {
  if (is_whole_run(first, stride, count)) return *(global const Run*)first;
  Run run;
  FOR_RUN(e) run.at[e] = e < count ? first[e * stride] : (Input)(0);
  return run;
}

INLINE void write_run(global Input* first, long stride, long count, Run run) {
  if (is_whole_run(first, stride, count)) {
    *(global Run*)first = run;
  } else {
    FOR_RUN(e) if (e < count) first[e * stride] = run.at[e];
  }
}

// The run that starts at (i, j) and goes down the column.
INLINE Run read_down(global const Input* data, View view, long i, long j) {
  return read_run(data + address(view, i, j), view.row_stride, view.rows - i);
}

INLINE void write_down(global Input* data, View view, long i, long j, Run run) {
  write_run(data + address(view, i, j), view.row_stride, view.rows - i, run);
}
