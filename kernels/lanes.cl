// A work-group that takes ROW_LANES rows of a matrix, with several work-items along each.

#define COL_LANES (GROUP_SIZE / ROW_LANES)
#define AT(view, i, j) view##_data[address(view, i, j)]

// Each work-item leaves its value in a `place`. The sum is over the first `places` that equal this
// work-item's number, modulo `width`.
INLINE Value sum_of_places(local Value* shared, int place, Value own, int width, int places) {
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[place] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  Value total = ZERO;
  for (int first = 0; first < places; first += width) total += shared[first + (uint)get_local_id(0) % width];
  return total;
}

INLINE Value sum_across(local Value* shared, Value own, int width, int items) {
  return sum_of_places(shared, get_local_id(0), own, width, items);
}
