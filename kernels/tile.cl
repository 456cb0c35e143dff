// Square tiles in local memory: read along whichever way a matrix is stored, then walk down the columns.

#define GROUP_SIZE (TILE_SIZE * TILE_SIZE / ITEM_COLS)
#define TILE_PITCH (TILE_SIZE + 1)  // Odd, so that neither direction has bank conflicts.

// The columns of its tile that a work-item takes.
#define FOR_ITEM_COLS(j)                                                         \
  UNROLLED for (int pass = 0, j = get_local_id(0) / TILE_SIZE; pass < ITEM_COLS; \
                ++pass, j += TILE_SIZE / ITEM_COLS)

INLINE int item_row(void) { return get_local_id(0) % TILE_SIZE; }

// Reads the tile at (row, col), with zeros past the edges. Element (i, j) goes to tile[j * TILE_PITCH + i].
INLINE void read_tile(local Value* tile, global const Input* data, View view, long row, long col) {
  const bool by_rows = view.row_stride != 1;
  const int along = item_row();
  Value values[ITEM_COLS];
  if (is_dense(view, row, col, TILE_SIZE, TILE_SIZE)) {
    FOR_ITEM_COLS(across) {
      values[pass] =
          dense_element(data, view, row + (by_rows ? across : along), col + (by_rows ? along : across));
    }
  } else {
    FOR_ITEM_COLS(across) {
      const long i = row + (by_rows ? across : along);
      const long j = col + (by_rows ? along : across);
      values[pass] = i < view.rows && j < view.cols ? element(data, view, i, j) : ZERO;
    }
  }
  FOR_ITEM_COLS(across)
  tile[by_rows ? along * TILE_PITCH + across : across * TILE_PITCH + along] = values[pass];
  barrier(CLK_LOCAL_MEM_FENCE);
}
