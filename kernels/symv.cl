// Symmetric or Hermitian matrix times vector, reading each stored element once.
//
// A work-group takes a square tile of the stored triangle, of any `size` up to TILE_SIZE. With its columns'
// part of x it makes a slice of the sums of its rows, and mirrored, with its rows' part, a slice of the sums
// of its columns. Slice s of row i goes to partials[s * rows + i], for sum_slices. After the slices comes
// each tile's share of x^H A x.

#define COL_LANES (TILE_SIZE / ITEM_COLS)
#define GROUP_SIZE (ROW_LANES * COL_LANES)
#define ROW_LANE ((int)get_local_id(0) % ROW_LANES)
#define COL_LANE ((int)get_local_id(0) / ROW_LANES)
#define ITEM_ROWS (TILE_SIZE / ROW_LANES)
#define FOR_ITEM_ROWS(r) UNROLLED for (int u = 0, r = ROW_LANE; u < ITEM_ROWS; ++u, r += ROW_LANES)

// In a round, a work-item begins all the loads for some columns before it uses any.
#define LOADS_AT_ONCE 16
#define COLS_AT_ONCE \
  (ITEM_ROWS * ITEM_COLS <= LOADS_AT_ONCE ? ITEM_COLS : (LOADS_AT_ONCE + ITEM_ROWS - 1) / ITEM_ROWS)
#define ROUND_COLS (COLS_AT_ONCE * COL_LANES)
#define FOR_COLS_AT_ONCE(c) \
  UNROLLED for (int n = 0, c = first + COL_LANE; n < COLS_AT_ONCE; ++n, c += COL_LANES)

#define PITCH (ROW_LANES + 1)  // Odd, against bank conflicts.
#define SHARES (ROUND_COLS * PITCH > COL_LANES * TILE_SIZE ? ROUND_COLS * PITCH : COL_LANES * TILE_SIZE)

INLINE Value mirrored(View a, Value stored) {
  return (a.mirror == MIRROR_CONJUGATE) != (a.conjugated != 0) ? conjugate(stored) : stored;
}

INLINE void add_up_columns(local const Value* shares, local Value* sums, int count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int c = get_local_id(0); c < count; c += GROUP_SIZE)
    sums[c] = sum_of(shares + c * PITCH, 1, ROW_LANES);
  barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(GROUP_SIZE)
symv(global const Input* restrict a_data, View a, global const Input* restrict x_data, View x,
     global Value* restrict partials, int size, int goes_backwards) {
  local Value shares[SHARES];
  local Value col_sums[TILE_SIZE];
  const int item = get_local_id(0);
  // Tile row r of a lower triangle has r + 1 tiles. The root is right to within one.
  const long number = goes_backwards ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
  long far = (long)sqrt(2.0f * number);
  far += (far + 1) * (far + 2) / 2 <= number;
  far -= far * (far + 1) / 2 > number;
  const long near = number - far * (far + 1) / 2;
  const bool is_lower = a.above == 0;
  const long tile_row = is_lower ? far : near, row = tile_row * size;
  const long tile_col = is_lower ? near : far, col = tile_col * size;
  const int rows = min(a.rows - row, (long)size);
  const int cols = min(a.cols - col, (long)size);
  global const Input* tile = a_data + address(a, row + ROW_LANE, col);

  Value row_weights[ITEM_ROWS], row_sums[ITEM_ROWS];
  FOR_ITEM_ROWS(r) {
    row_weights[u] = r < rows ? dense_element(x_data, x, row + r, 0) : ZERO;
    row_sums[u] = ZERO;
  }
  const int rounds = (cols + ROUND_COLS - 1) / ROUND_COLS;
  int last = 0;
  for (int round = 0; round < rounds; ++round) {
    const int first = (goes_backwards ? rounds - 1 - round : round) * ROUND_COLS;
    Value held[COLS_AT_ONCE][ITEM_ROWS], weights[COLS_AT_ONCE];
    FOR_COLS_AT_ONCE(c) {
      const int begin = row == col && is_lower ? c : 0;
      const uint stored = c >= cols ? 0 : row == col && !is_lower ? c + 1 : rows - begin;
      FOR_ITEM_ROWS(r)
      held[n][u] = r - begin < stored ? streamed(tile + c * a.col_stride + u * ROW_LANES) : ZERO;
      weights[n] = c < cols ? dense_element(x_data, x, col + c, 0) : ZERO;
    }
    add_up_columns(shares, col_sums + last, round > 0 ? ROUND_COLS : 0);  // While those are on their way.
    FOR_COLS_AT_ONCE(c) {
      Value col_sum = ZERO;
      if (row != col) {
        FOR_ITEM_ROWS(r) {
          row_sums[u] += multiply(as_viewed(a, held[n][u]), weights[n]);
          col_sum += multiply(mirrored(a, held[n][u]), row_weights[u]);
        }
      } else {
        FOR_ITEM_ROWS(r) {
          const Value value = r == c && a.diagonal == DIAGONAL_REAL ? real_only(held[n][u]) : held[n][u];
          const int distance = is_lower ? r - c : c - r;
          if (distance >= 0) row_sums[u] += multiply(as_viewed(a, value), weights[n]);
          if (distance > 0) col_sum += multiply(mirrored(a, value), row_weights[u]);
        }
      }
      shares[(c - first) * PITCH + ROW_LANE] = col_sum;
    }
    last = first;
  }
  add_up_columns(shares, col_sums + last, ROUND_COLS);
  FOR_ITEM_ROWS(r) shares[COL_LANE * TILE_SIZE + r] = row_sums[u];
  barrier(CLK_LOCAL_MEM_FENCE);

  // A tile on the diagonal has one slice for its rows and its columns.
  Value share = ZERO;
  for (int i = item; i < rows; i += GROUP_SIZE) {
    const Value sum = sum_of(shares + i, TILE_SIZE, COL_LANES) + (row == col ? col_sums[i] : ZERO);
    partials[tile_col * a.rows + row + i] = sum;
    share += multiply(conjugate(dense_element(x_data, x, row + i, 0)), sum);
  }
  for (int i = item; i < (row == col ? 0 : cols); i += GROUP_SIZE)
    partials[tile_row * a.rows + col + i] = col_sums[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  shares[item] = row == col ? share : share + conjugate(share);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < ROW_LANES) col_sums[item] = sum_of(shares + item, ROW_LANES, COL_LANES);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) partials[(a.rows + size - 1) / size * a.rows + number] = sum_of(col_sums, 1, ROW_LANES);
}
