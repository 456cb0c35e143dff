// Symmetric or Hermitian matrix times vector, reading each stored element once.
//
// A work-group takes a square tile of the stored triangle. With its columns' part of x it makes a slice of
// the sums of its rows, and mirrored, with its rows' part, a slice of the sums of its columns. Slice s of row
// i goes to partials[s * rows + i], for sum_slices.

#define COL_LANES (TILE_SIZE / ITEM_COLS)
#define GROUP_SIZE (ROW_LANES * COL_LANES)
#define PITCH (TILE_SIZE + 1)  // Odd, against bank conflicts.
#define FOR_ITEM_COLS(c) \
  UNROLLED for (int u = 0, c = get_local_id(0) / ROW_LANES; u < ITEM_COLS; ++u, c += COL_LANES)

// Adds up the first `lanes` lines of `shared` into the first `count` sums.
INLINE void add_lanes(local const Value* shared, int lanes, global Value* sums, long count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < TILE_SIZE; i += GROUP_SIZE) {
    Value total = ZERO;
    for (int lane = 0; lane < lanes; ++lane) total += shared[lane * PITCH + i];
    if (i < count) sums[i] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(GROUP_SIZE)
symv(global const Input* restrict a_data, View a, global const Input* restrict x_data, View x,
     global Value* restrict partials) {
  local Value shared[(ROW_LANES > COL_LANES ? ROW_LANES : COL_LANES) * PITCH];
  local Value weights[TILE_SIZE];
  // Tile row r of a lower triangle has r + 1 tiles. The root is right to within one.
  const long number = get_group_id(0);
  long far = (long)sqrt(2.0f * number);
  far += (far + 1) * (far + 2) / 2 <= number;
  far -= far * (far + 1) / 2 > number;
  const long near = number - far * (far + 1) / 2;
  const long row = (a.above == 0 ? far : near) * TILE_SIZE;
  const long col = (a.above == 0 ? near : far) * TILE_SIZE;
  const bool is_inner = is_dense(a, row, col, TILE_SIZE, TILE_SIZE);

  for (int c = get_local_id(0); c < TILE_SIZE; c += GROUP_SIZE)
    weights[c] = col + c < a.cols ? dense_element(x_data, x, col + c, 0) : ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);
  Value col_sums[ITEM_COLS];
  FOR_ITEM_COLS(c) col_sums[u] = ZERO;
  for (int r = get_local_id(0) % ROW_LANES; r < TILE_SIZE; r += ROW_LANES) {
    const long i = row + r;
    Value held[ITEM_COLS];
    if (is_inner) {
      FOR_ITEM_COLS(c) held[u] = dense_element(a_data, a, i, col + c);
    } else {
      FOR_ITEM_COLS(c) held[u] = i < a.rows && col + c < a.cols ? element(a_data, a, i, col + c) : ZERO;
    }
    const Value weight = i < a.rows ? dense_element(x_data, x, i, 0) : ZERO;
    Value row_sum = ZERO;
    FOR_ITEM_COLS(c) {
      row_sum += multiply(held[u], weights[c]);
      col_sums[u] += multiply(a.mirror == MIRROR_CONJUGATE ? conjugate(held[u]) : held[u], weight);
    }
    shared[get_local_id(0) / ROW_LANES * PITCH + r] = row_sum;
  }
  add_lanes(shared, COL_LANES, partials + col / TILE_SIZE * a.rows + row, a.rows - row);
  FOR_ITEM_COLS(c) shared[get_local_id(0) % ROW_LANES * PITCH + c] = col_sums[u];
  // A tile on the diagonal has been read whole.
  add_lanes(shared, ROW_LANES, partials + row / TILE_SIZE * a.rows + col, row == col ? 0 : a.cols - col);
}
