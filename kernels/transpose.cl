// Y = alpha X + beta Y where the rows of X and the columns of Y are contiguous.

KERNEL(GROUP_SIZE)
transpose(global const Input* x_data, View x, global Output* y_data, View y, Factor alpha, Factor beta) {
  local Value tile[TILE_SIZE * TILE_PITCH];
  const long row_tiles = (y.rows + TILE_SIZE - 1) / TILE_SIZE;
  const long row = get_group_id(0) % row_tiles * TILE_SIZE;
  const long col = get_group_id(0) / row_tiles * TILE_SIZE;
  read_tile(tile, x_data, x, row, col);
  const int i = item_row();
  FOR_ITEM_COLS(j) {
    if (row + i < y.rows && col + j < y.cols) {
      update(y_data, y, row + i, col + j, alpha, tile[j * TILE_PITCH + i], beta);
    }
  }
}
