// What the GEMM main loops share: which tile a work-group takes, and where its factors lie.
//
// A main loop multiplies real panels. In a complex product, rows 2i and 2i + 1 of the result are the
// two parts of row i. With several slices, each covers its share of the depth and writes a matrix of its own,
// `slice_stride` elements after the last.
//
// An epilogue's file comes before this one, and defines Result, Sum, EPILOGUE_PARAMETERS, IS_IDLE and
// WRITE_TILE. For that, a main loop gives each work-item `row_count` by `col_count` real sums, and defines
// sum_at(r, s), row_at(r) and col_at(s) over them. Rows 2r and 2r + 1 are neighbours.

#define ROWS_PER_VALUE (COMPLEX ? 2 : 1)

#define GEMM_PARAMETERS                                                                              \
  global const Packed *restrict a_data, Panels a_panels, global const Packed *restrict b_data,       \
      Panels b_panels, int depth, int slice_depth, long slice_stride, global Result *c_data, View c, \
      EPILOGUE_PARAMETERS

// A factor, with its depth along the columns, and zeros past its edges. It has a panel for each row or column
// of tiles. Without IN_PLACE it is always as pad.cl packs it.
typedef struct {
  long offset, tile_stride, row_stride, depth_stride, rows, depth;
} Panels;

// A work-group's panel, from where its slice begins.
typedef struct {
  long offset, row_stride, depth_stride;
  int width, rows, depth;
} Panel;

INLINE Panel locate_panel(Panels panels, int width, long index, int start) {
  const long depth_stride = IN_PLACE ? panels.depth_stride : width;
  return (Panel){panels.offset + index * panels.tile_stride + start * depth_stride,
                 IN_PLACE ? panels.row_stride : 1,
                 depth_stride,
                 width,
                 min(panels.rows - index * width, (long)width),
                 panels.depth - start};
}

// Whether its columns are aligned runs of `run` elements. If not, the work-items read single elements, and
// neighbours take them along the depth.
INLINE bool is_in_runs(Panel panel, int run) {
  return !IN_PLACE || (panel.row_stride == 1 && ((int)panel.offset | (int)panel.depth_stride) % run == 0);
}

// Runs over those of `count` things that this work-item moves: its n-th is number n GROUP_SIZE + its own.
// `most` is a constant bound on the count, so that the loop unrolls.
#define LONGER_SIDE (TILE_ROWS > TILE_COLS ? TILE_ROWS : TILE_COLS)
#define FOR_SHARE(count, most)                                         \
  UNROLLED for (int n = 0; n < ((most) + GROUP_SIZE - 1) / GROUP_SIZE; \
                ++n) if ((n + 1) * GROUP_SIZE <= (count) ||            \
                         (n * GROUP_SIZE < (count) && n * GROUP_SIZE + get_local_id(0) < (count)))

typedef struct {
  Panel a, b;
  int slice, depth;
  global Result* c;
  long col_stride;
  // Its part of C, in the tile's own coordinates. The main diagonal is where i - j == diagonal.
  int rows, cols, lowest, highest, diagonal;
} Tile;

INLINE int near(long distance) { return clamp(distance, -65536L, 65536L); }

// Work-groups that run together take a band of BAND_TILES tile rows, so they share panels in the cache.
#define BAND_TILES 8

INLINE Tile locate_tile(Panels a, Panels b, int depth, int slice_depth, long slice_stride,
                        global Result* c_data, View c) {
  const uint row_tiles = (c.rows * ROWS_PER_VALUE + TILE_ROWS - 1) / TILE_ROWS;
  const uint col_tiles = (c.cols + TILE_COLS - 1) / TILE_COLS;
  const uint slice = (uint)get_group_id(0) / (row_tiles * col_tiles);
  const uint index = (uint)get_group_id(0) % (row_tiles * col_tiles);
  const uint band = index / (BAND_TILES * col_tiles) * BAND_TILES;
  const uint band_rows = min((uint)BAND_TILES, row_tiles - band);
  const long row_tile = band + (index - band * col_tiles) % band_rows;
  const long col_tile = (index - band * col_tiles) / band_rows;
  const long row = row_tile * (TILE_ROWS / ROWS_PER_VALUE);
  const long col = col_tile * TILE_COLS;
  const long shift = row - col + c.shift;
  const int start = slice * slice_depth;

  Tile tile;
  tile.a = locate_panel(a, TILE_ROWS, row_tile, start);
  tile.b = locate_panel(b, TILE_COLS, col_tile, start);
  tile.slice = slice;
  tile.depth = min(slice_depth, depth - start);
  tile.c = c_data + address(c, row, col) + slice * slice_stride;
  tile.col_stride = c.col_stride;
  tile.rows = min(c.rows - row, (long)(TILE_ROWS / ROWS_PER_VALUE));
  tile.cols = min(c.cols - col, (long)TILE_COLS);
  tile.lowest = near(c.below - shift);
  tile.highest = near(-c.above - shift);
  tile.diagonal = near(c.diagonal == DIAGONAL_REAL ? -shift : LONG_MAX);
  return tile;
}

// Whether the tile lies wholly in the other triangle.
INLINE bool is_empty(Tile tile) { return tile.rows - 1 < tile.highest || 1 - tile.cols > tile.lowest; }

INLINE bool holds(Tile tile, int i, int j) {
  return i < tile.rows && j < tile.cols && i - j <= tile.lowest && i - j >= tile.highest;
}

INLINE Value on_tile(Tile tile, int i, int j, Value value) {
  return COMPLEX && i - j == tile.diagonal ? real_only(value) : value;
}
