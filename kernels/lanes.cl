// A work-group that takes ROW_LANES rows of a matrix, with several work-items along each.

#define COL_LANES (GROUP_SIZE / ROW_LANES)
#define FAN 8  // Of a sum over the whole group, in two rounds.
#define AT(view, i, j) view##_data[address(view, i, j)]

// Over the first `items` work-items whose numbers equal this one's, modulo `width`.
INLINE Value sum_across(local Value* shared, Value own, int width, int items) {
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  Value total = ZERO;
  for (int other = get_local_id(0) % width; other < items; other += width) total += shared[other];
  return total;
}
