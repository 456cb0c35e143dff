// The GEMM main loop for any device: each work-item keeps ITEM_ROWS by ITEM_COLS sums in registers.
//
// With STAGED, the work-group passes the panels through local memory, TILE_DEPTH columns at a time, and
// fetches the next stage while it multiplies this one. Without, it leaves that to the cache, as suits a CPU.

#if ON_RESIDUES
#define Packed ulong  // Eight residues along the depth.
#else
#define Packed Real
#endif

typedef JOIN(Packed, VECTOR_WIDTH) Vector;

typedef union {
  Vector whole;
  Packed at[VECTOR_WIDTH];
} Lanes;

typedef union {
  JOIN(Sum, VECTOR_WIDTH) whole;
  Sum at[VECTOR_WIDTH];
} Sums;

// In the left factor, two rows share two elements. This gives each row its own.
INLINE Vector by_rows(Vector column) {
  Lanes lanes = {column};
#if ON_RESIDUES
  UNROLLED for (int e = 0; e < VECTOR_WIDTH; e += 2) {
    const ulong first = lanes.at[e], second = lanes.at[e + 1];
    lanes.at[e] = upsample((uint)second, (uint)first);
    lanes.at[e + 1] = upsample((uint)(second >> 32), (uint)(first >> 32));
  }
#endif
  return lanes.whole;
}

INLINE void add_products(Sums* sums, Vector column, Packed element) {
#if !ON_RESIDUES
  sums->whole += column * element;
#elif COMPUTE_CAPABILITY >= 61
  const Lanes lanes = {column};
  UNROLLED for (int e = 0; e < VECTOR_WIDTH; ++e) {
    UNROLLED for (int shift = 0; shift < 64; shift += 32) {
      asm("dp4a.s32.s32 %0, %1, %2, %0;"
          : "+r"(sums->at[e])
          : "r"((uint)(lanes.at[e] >> shift)), "r"((uint)(element >> shift)));
    }
  }
#else
  UNROLLED for (int shift = 0; shift < 64; shift += 8) {
    const JOIN(int, VECTOR_WIDTH) bytes =
        JOIN(convert_int, VECTOR_WIDTH)((column >> shift & 255) ^ 128) - 128;
    sums->whole += bytes * as_char((uchar)(element >> shift));
  }
#endif
}

#define ROW_ITEMS (TILE_ROWS / ITEM_ROWS)
#define COL_ITEMS (TILE_COLS / ITEM_COLS)
#define GROUP_SIZE (ROW_ITEMS * COL_ITEMS)
#define ITEM_VECTORS (ITEM_ROWS / VECTOR_WIDTH)

// Work-items that run in lockstep form a block of at most this many rows, so that they read few addresses.
#define LOCKSTEP_ROWS (ROW_ITEMS % 8 == 0 ? 8 : ROW_ITEMS)

#if STAGED
#define PANELS local
#define COL_RUN VECTOR_WIDTH
#else
#define PANELS global
#define COL_RUN 1
#endif

// Adds TILE_DEPTH outer products. `a` and `b` point at this work-item's first elements.
INLINE void accumulate(Sums sums[ITEM_COLS][ITEM_VECTORS], PANELS const Packed* a, PANELS const Packed* b) {
  UNROLLED for (int l = 0; l < TILE_DEPTH; ++l) {
    Vector column[ITEM_VECTORS];
    UNROLLED for (int v = 0; v < ITEM_VECTORS; ++v) {
      column[v] = by_rows(((PANELS const Vector*)(a + l * TILE_ROWS))[v * ROW_ITEMS]);
    }
    UNROLLED for (int run = 0; run < ITEM_COLS / COL_RUN; ++run) {
      Lanes row;
#if STAGED
      row.whole = ((PANELS const Vector*)(b + l * TILE_COLS))[run * COL_ITEMS];
#else
      row.at[0] = b[l * TILE_COLS + run * COL_ITEMS];
#endif
      UNROLLED for (int e = 0; e < COL_RUN; ++e) {
        UNROLLED for (int v = 0; v < ITEM_VECTORS; ++v) {
          add_products(&sums[run * COL_RUN + e][v], column[v], row.at[e]);
        }
      }
    }
  }
}

#if STAGED
#define VECTORS(width) ((width)*TILE_DEPTH / VECTOR_WIDTH)
#define SHARE(vectors) (((vectors) + GROUP_SIZE - 1) / GROUP_SIZE)

#define FOR_VECTORS(panel) FOR_SHARE(VECTORS(panel.width), VECTORS(LONGER_SIDE))

INLINE void advance(Panel* panel, int cols) {
  panel->offset += cols * panel->depth_stride, panel->depth -= cols;
}

INLINE bool has_whole_vectors(Panel panel) {
  return !IN_PLACE ||
         (is_in_runs(panel, VECTOR_WIDTH) && panel.rows == panel.width && panel.depth >= TILE_DEPTH);
}

// A work-item's vectors are evenly spaced in either order, so one pointer walks over them. The host sets
// IN_PLACE only for parameters with which that holds.
#define ROWS_APART (GROUP_SIZE / TILE_DEPTH * VECTOR_WIDTH)

INLINE void fetch(Vector* share, global const Packed* data, Panel panel) {
  const uint item = get_local_id(0);
  global const Packed* source = data + panel.offset;
  if (has_whole_vectors(panel)) {
    const long gap = panel.depth_stride - panel.width;
    source += item * VECTOR_WIDTH + item * VECTOR_WIDTH / panel.width * gap;
    FOR_VECTORS(panel) {
      share[n] = *(global const Vector*)source;
      source += GROUP_SIZE * VECTOR_WIDTH + GROUP_SIZE * VECTOR_WIDTH / panel.width * gap;
    }
    return;
  }
  const int i = item / TILE_DEPTH * VECTOR_WIDTH;
  const int l = item % TILE_DEPTH;
  const int rows = l < panel.depth ? panel.rows - i : 0;
  source += i * panel.row_stride + l * panel.depth_stride;
  FOR_VECTORS(panel) {
    Lanes lanes;
    UNROLLED for (int e = 0; e < VECTOR_WIDTH; ++e, source += panel.row_stride) {
      lanes.at[e] = n * ROWS_APART + e < rows ? *source : 0;
    }
    share[n] = lanes.whole;
    source += (ROWS_APART - VECTOR_WIDTH) * panel.row_stride;
  }
}

INLINE void deposit(local Vector* stage, const Vector* share, Panel panel) {
  const uint item = get_local_id(0);
  const bool in_order = has_whole_vectors(panel);
  stage += in_order ? item : item % TILE_DEPTH * (panel.width / VECTOR_WIDTH) + item / TILE_DEPTH;
  FOR_VECTORS(panel) stage[n * (in_order ? GROUP_SIZE : GROUP_SIZE / TILE_DEPTH)] = share[n];
}
#endif

KERNEL(GROUP_SIZE) gemm(GEMM_PARAMETERS) {
#if STAGED
  local Vector a_stages[2][VECTORS(TILE_ROWS)];
  local Vector b_stages[2][VECTORS(TILE_COLS)];
#endif
  const Tile tile = locate_tile(a_panels, b_panels, depth, slice_depth, slice_stride, c_data, c);
  if (is_empty(tile) || IS_IDLE) return;
  const uint item = get_local_id(0);
  const int row = (item / (LOCKSTEP_ROWS * COL_ITEMS) * LOCKSTEP_ROWS + item % LOCKSTEP_ROWS) * VECTOR_WIDTH;
  const int col = item / LOCKSTEP_ROWS % COL_ITEMS * COL_RUN;

  Sums sums[ITEM_COLS][ITEM_VECTORS];
  UNROLLED for (int s = 0; s < ITEM_COLS; ++s) {
    UNROLLED for (int v = 0; v < ITEM_VECTORS; ++v) sums[s][v].whole = 0;
  }

#if STAGED
  Panel a = tile.a;
  Panel b = tile.b;
  Vector next_a[SHARE(VECTORS(TILE_ROWS))];
  Vector next_b[SHARE(VECTORS(TILE_COLS))];
  fetch(next_a, a_data, a), fetch(next_b, b_data, b);
  deposit(a_stages[0], next_a, a), deposit(b_stages[0], next_b, b);
  int stage = 0;
  for (int left = tile.depth; left > 0; left -= TILE_DEPTH, stage ^= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    // The last round fetches its own stage again, to save a branch.
    const int cols = left > TILE_DEPTH ? TILE_DEPTH : 0;
    advance(&a, cols), advance(&b, cols);
    fetch(next_a, a_data, a), fetch(next_b, b_data, b);
    accumulate(sums, (local const Packed*)a_stages[stage] + row, (local const Packed*)b_stages[stage] + col);
    deposit(a_stages[stage ^ 1], next_a, a), deposit(b_stages[stage ^ 1], next_b, b);
  }
#else
  for (long l = 0; l < tile.depth; l += TILE_DEPTH) {
    accumulate(sums, a_data + tile.a.offset + l * TILE_ROWS + row,
               b_data + tile.b.offset + l * TILE_COLS + col);
  }
#endif

#define row_at(r) (row + (r) / VECTOR_WIDTH * ROW_ITEMS * VECTOR_WIDTH + (r) % VECTOR_WIDTH)
#define col_at(s) (col + (s) / COL_RUN * COL_ITEMS * COL_RUN + (s) % COL_RUN)
#define sum_at(r, s) sums[s][(r) / VECTOR_WIDTH].at[(r) % VECTOR_WIDTH]
  WRITE_TILE(ITEM_ROWS, ITEM_COLS)
}
