// Exchanges each of `count` rows with its pivot, in order. A pivot takes `words` ints, and counts from 1.
//
// Done one by one, each exchange would wait for the last. So for a batch of them, a work-item takes one of
// the rows that they touch, and traces back where its contents come from.

#define BATCH (GROUP_SIZE / 2)
#define GROUP_COLS 8

KERNEL(GROUP_SIZE)
swap_rows(global Value* data, View a, global const int* pivot_data, View pivots, int words, int first,
          int count, int backwards) {
  local int2 pairs[BATCH];
  const int item = get_local_id(0);
  const long col = get_group_id(0) * GROUP_COLS;
  for (int done = 0; done < count; done += BATCH) {
    const int size = min(BATCH, count - done);
    if (item < size) {
      const int row = first + (backwards ? count - 1 - done - item : done + item);
      // A pivot is junk if the kernel that was to write it has failed.
      pairs[item] = (int2)(row, clamp(pivot_data[address(pivots, row, 0) * words], 1, (int)a.rows) - 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int2 own = pairs[min(item % BATCH, size - 1)];
    const int target = item < BATCH ? own.x : own.y;
    int source = target;
    _Pragma("unroll 8") for (int step = size - 1; step >= 0; --step) {
      const int2 pair = pairs[step];
      source = source == pair.x ? pair.y : source == pair.y ? pair.x : source;
    }
    const int cols = item % BATCH < size && source != target ? min(a.cols - col, (long)GROUP_COLS) : 0;
    Value held[GROUP_COLS];
    UNROLLED for (int c = 0; c < GROUP_COLS; ++c) held[c] =
        c < cols ? data[address(a, source, col + c)] : ZERO;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    UNROLLED for (int c = 0; c < GROUP_COLS; ++c) {
      if (c < cols) data[address(a, target, col + c)] = held[c];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
