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

// Adds up the first `lanes` lines of `shared` into the first `count` sums. A tile on the diagonal has one
// slice for its rows and its columns, so the second time it `adds` to that.
INLINE void add_lanes(local const Value* shared, int lanes, global Value* sums, int count, bool adds) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < TILE_SIZE; i += GROUP_SIZE) {
    Value total = ZERO;
    for (int lane = 0; lane < lanes; ++lane) total += shared[lane * PITCH + i];
    if (i < count) sums[i] = adds ? sums[i] + total : total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A work-item begins all the loads for several of its rows before it uses any.
#define LOADS_AT_ONCE 16
#define ITEM_ROWS (TILE_SIZE / ROW_LANES)
#define ROWS_AT_ONCE \
  (ITEM_ROWS * ITEM_COLS <= LOADS_AT_ONCE ? ITEM_ROWS : (LOADS_AT_ONCE + ITEM_COLS - 1) / ITEM_COLS)
#define FOR_ROWS_AT_ONCE(r) UNROLLED for (int n = 0, r = first; n < ROWS_AT_ONCE; ++n, r += ROW_LANES)

KERNEL(GROUP_SIZE)
symv(global const Input* restrict a_data, View a, global const Input* restrict x_data, View x,
     global Value* restrict partials, int goes_backwards) {
  local Value shared[(ROW_LANES > COL_LANES ? ROW_LANES : COL_LANES) * PITCH];
  // Tile row r of a lower triangle has r + 1 tiles. The root is right to within one.
  const long number = goes_backwards ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
  long far = (long)sqrt(2.0f * number);
  far += (far + 1) * (far + 2) / 2 <= number;
  far -= far * (far + 1) / 2 > number;
  const long near = number - far * (far + 1) / 2;
  const long row = (a.above == 0 ? far : near) * TILE_SIZE;
  const long col = (a.above == 0 ? near : far) * TILE_SIZE;
  const int rows = min(a.rows - row, (long)TILE_SIZE);
  const int cols = min(a.cols - col, (long)TILE_SIZE);
  global const Input* tile = a_data + address(a, row, col);
  // The diagonals of the tile that are stored.
  const int below = row == col && a.above != 0 ? 0 : TILE_SIZE;
  const int above = row == col && a.above == 0 ? 0 : TILE_SIZE;

  Value weights[ITEM_COLS];
  Value col_sums[ITEM_COLS];
  FOR_ITEM_COLS(c) weights[u] = c < cols ? dense_element(x_data, x, col + c, 0) : ZERO, col_sums[u] = ZERO;
  for (int first = get_local_id(0) % ROW_LANES; first < TILE_SIZE; first += ROWS_AT_ONCE * ROW_LANES) {
    Value held[ROWS_AT_ONCE][ITEM_COLS];
    Value row_weights[ROWS_AT_ONCE];
    FOR_ROWS_AT_ONCE(r) {
      FOR_ITEM_COLS(c) {
        const bool is_there = r < rows && c < cols && r - c <= below && c - r <= above;
        held[n][u] = is_there ? tile[r + c * a.col_stride] : ZERO;
      }
      row_weights[n] = r < rows ? dense_element(x_data, x, row + r, 0) : ZERO;
    }
    FOR_ROWS_AT_ONCE(r) {
      Value row_sum = ZERO;
      FOR_ITEM_COLS(c) {
        const bool on_diagonal = row == col && r == c;
        const Value value =
            on_diagonal && a.diagonal == DIAGONAL_REAL ? real_only(held[n][u]) : as_viewed(a, held[n][u]);
        if (r - c <= below && c - r <= above) row_sum += multiply(value, weights[u]);
        if (r - c < below && c - r < above)
          col_sums[u] += multiply(a.mirror == MIRROR_CONJUGATE ? conjugate(value) : value, row_weights[n]);
      }
      shared[get_local_id(0) / ROW_LANES * PITCH + r] = row_sum;
    }
  }
  add_lanes(shared, COL_LANES, partials + col / TILE_SIZE * a.rows + row, rows, false);
  FOR_ITEM_COLS(c) shared[get_local_id(0) % ROW_LANES * PITCH + c] = col_sums[u];
  add_lanes(shared, ROW_LANES, partials + row / TILE_SIZE * a.rows + col, cols, row == col);
}
