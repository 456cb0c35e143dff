// Many small products in one launch. A work-item keeps a tile of one member in registers. Its rows are spread
// out, so that neighbours read and write side by side.

#define TILE 4  // As in core/blas/product.cpp.
#define FOR_TILE(u) UNROLLED for (int u = 0; u < TILE; ++u)

// The views are of the first member, and the others follow at a stride.
KERNEL(MOST_LANES)
batch(global const Input* a_data, View a, long a_stride, global const Input* b_data, View b, long b_stride,
      global Output* c_data, View c, long c_stride, long members, Factor alpha, Factor beta) {
  const long row_tiles = (c.rows + TILE - 1) / TILE;
  const long col_tiles = (c.cols + TILE - 1) / TILE;
  const long member = item_index() / row_tiles / col_tiles;
  if (member >= members) return;
  const long i = item_index() % row_tiles;
  const long j = item_index() / row_tiles % col_tiles * TILE;
  a_data += member * a_stride;
  b_data += member * b_stride;

  Value sums[TILE][TILE], run[TILE][TILE];
  FOR_TILE(u) FOR_TILE(v) sums[u][v] = ZERO;
  for (long first = 0; present(alpha) && first < a.cols; first += SUM_RUN) {
    FOR_TILE(u) FOR_TILE(v) run[u][v] = ZERO;
    for (long l = first; l < min(first + SUM_RUN, a.cols); ++l) {
      Value column[TILE], row[TILE];
      FOR_TILE(u) column[u] = dense_element(a_data, a, min(i + u * row_tiles, c.rows - 1), l);
      FOR_TILE(v) row[v] = dense_element(b_data, b, l, min(j + v, c.cols - 1));
      FOR_TILE(u) FOR_TILE(v) run[u][v] += multiply(column[u], row[v]);
    }
    FOR_TILE(u) FOR_TILE(v) sums[u][v] += run[u][v];
  }
  FOR_TILE(v) FOR_TILE(u) {
    if (i + u * row_tiles < c.rows && j + v < c.cols)
      update(c_data + member * c_stride, c, i + u * row_tiles, j + v, alpha, sums[u][v], beta);
  }
}
