// A step of two_sided.cl that reads A once for its own product and for the next step's.
//
// A work-group holds one of its columns of A at a time, in registers. The product of that with x settles one
// element of the next step's x, which is the column's weight in the next product. Each work-group leaves one
// slice of that.

#define ITEM_ROWS (ITEM_BYTES / (int)sizeof(Value))
#define FOR_ITEM_ROWS(k) UNROLLED for (int u = 0, k = get_local_id(0); u < ITEM_ROWS; ++u, k += GROUP_SIZE)
#define OWN(column) ((column) + get_local_id(0))[u * GROUP_SIZE]

KERNEL(GROUP_SIZE) pass(STEP_PARAMETERS, global Value* partials) {
  local Shared shared;
  local Value weight;
  const Step step = step_at(form, number);
  const Step next = step_at(form, number + 1);
  const int rows = a.rows;
  const int begin = max((int)get_group_id(0) * width, step.col + 1);
  const int count = min(((int)get_group_id(0) + 1) * width, (int)a.cols) - begin;

  // A pass that begins where the last one ended finds that part of A in the cache.
  const int stride = step.col % 2 == 0 ? 1 : -1;
  int j = stride > 0 ? begin : begin + count - 1;

  Elements own = begin_step(STEP_ARGUMENTS, partials, 0, &shared);
  Value x[ITEM_ROWS], sums[ITEM_ROWS];
  FOR_ITEM_ROWS(k) x[u] = k < rows ? OWN(&IN(xs, 0, step.turn)) : ZERO, sums[u] = ZERO;
  for (int done = 0; done < count; ++done, j += stride) {
    global const Value* column = &AT(a, 0, j);
    Value held[ITEM_ROWS];
    FOR_ITEM_ROWS(k) held[u] = k < rows ? streamed(&OWN(column)) : ZERO;
    Value share = ZERO;
    FOR_ITEM_ROWS(k) share += multiply(conjugate(held[u]), x[u]);
    const bool is_own = get_local_id(0) == j - get_group_id(0) * width;
    own.product += sum_of_group(&shared, share, is_own);
    if (is_own) weight = j > next.lead ? element_of_next_column(next, own) : ZERO;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_ITEM_ROWS(k) sums[u] += multiply(held[u], weight);
  }
  FOR_ITEM_ROWS(k) if (k < rows) OWN(partials + get_group_id(0) * a.rows) = sums[u];
  end_step(STEP_ARGUMENTS, own, &shared);
}
