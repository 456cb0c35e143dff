// The GEMM main loop on NVIDIA's matrix units. Each warp keeps WARP_ROWS by WARP_COLS sums in registers.
//
// The panels stream through a ring of STAGES buffers in local memory, STAGE_DEPTH columns each, by
// asynchronous copies. Fragments are loaded a step before they are used, so the matrix units have work
// queued while the warps meet at a barrier. A round of the loop covers TILE_DEPTH: an even number of steps.

#define ROW_WARPS (TILE_ROWS / WARP_ROWS)
#define GROUP_SIZE (32 * ROW_WARPS * (TILE_COLS / WARP_COLS))
#define ROW_FRAGMENTS (WARP_ROWS / 16)
#define COL_FRAGMENTS (WARP_COLS / 16)
#define STAGE_STEPS (STAGE_DEPTH / MMA_DEPTH)
#define A_PITCH (TILE_ROWS + SKEW)
#define B_PITCH (TILE_COLS + SKEW)
#define STAGE_SIZE ((A_PITCH + B_PITCH) * STAGE_DEPTH)
#define RING_BYTES (STAGES * STAGE_SIZE * PACKED_BYTES)
#define HAS_A_GROWN_RING (RING_BYTES >= 48 * 1024)
#define COPY_SIZE (16 / PACKED_BYTES)

// A work-item's share of copying a panel. It moves runs of COPY_SIZE rows, some columns apart, or else single
// elements, some rows apart. `rows` and `depth` are what there is from its first element on.
typedef struct {
  global const Packed* source;
  long step, stage_step;
  uint target;
  int width, rows, depth;
  bool has_runs;
} Copier;

#define COLS_APART(width) (GROUP_SIZE * COPY_SIZE / (width))
#define ROWS_APART (GROUP_SIZE / STAGE_DEPTH)

INLINE Copier copier_of(local Packed* stage, global const Packed* data, Panel panel, int depth) {
  const uint item = (uint)get_local_id(0) % GROUP_SIZE;
  const bool runs = is_in_runs(panel, COPY_SIZE);
  const int i = runs ? item * COPY_SIZE % panel.width : item / STAGE_DEPTH;
  const int l = runs ? item * COPY_SIZE / panel.width : item % STAGE_DEPTH;
  return (Copier){data + panel.offset + i * panel.row_stride + l * panel.depth_stride,
                  runs ? COLS_APART(panel.width) * panel.depth_stride : ROWS_APART * panel.row_stride,
                  STAGE_DEPTH * panel.depth_stride,
                  shared_address(stage + i + l * (panel.width + SKEW)),
                  panel.width,
                  panel.rows - i,
                  min(panel.depth, depth) - l,
                  runs};
}

// Runs over this work-item's copies, of `size` elements each.
#define FOR_COPIES(width, size) FOR_SHARE((width)*STAGE_DEPTH / (size), LONGER_SIDE * STAGE_DEPTH / (size))

// A copy is filled up with zeros, past the bytes that it is told to read.
INLINE void start_copy(Copier* own, int stage) {
  const uint target = own->target + stage * sizeof(Packed);
  if (!IN_PLACE && own->depth <= 0) return;
  if (own->has_runs) {
    FOR_COPIES(own->width, COPY_SIZE) {
      const int l = n * COLS_APART(own->width);
      const uint to = target + l * (own->width + SKEW) * sizeof(Packed);
#if IN_PLACE
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
                   "l"(own->source + n * own->step),
                   "r"(l < own->depth ? clamp(own->rows, 0, COPY_SIZE) * 8 : 0)
                   : "memory");
#else
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(own->source + n * own->step)
                   : "memory");
#endif
    }
  } else {
    // The hint brings to the cache what the next stages will read.
    FOR_COPIES(own->width, 1) {
      asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(target + n * ROWS_APART * 8),
                   "l"(own->source + n * own->step), "r"(n * ROWS_APART < own->rows && own->depth > 0 ? 8 : 0)
                   : "memory");
    }
  }
  own->source += own->stage_step, own->depth -= STAGE_DEPTH;
}

// Every call commits a group, empty or not, so that waiting can count groups.
INLINE void start_stage(Copier* a, Copier* b, int stage) {
  start_copy(a, stage), start_copy(b, stage);
  asm volatile("cp.async.commit_group;" ::: "memory");
}

#define AWAIT_STAGES(still_in_flight)                                        \
  asm volatile("cp.async.wait_group %0;" ::"n"(still_in_flight) : "memory"); \
  barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
  Fragment a[ROW_FRAGMENTS];
  Fragment b[COL_FRAGMENTS];
} Fragments;

INLINE void load_step(Fragments* into, local const Packed* a, local const Packed* b, int step) {
  UNROLLED for (int i = 0; i < ROW_FRAGMENTS; ++i) {
    into->a[i] = load_fragment(a + step * MMA_DEPTH * A_PITCH + 16 * i);
  }
  UNROLLED for (int j = 0; j < COL_FRAGMENTS; ++j) {
    into->b[j] = load_fragment(b + step * MMA_DEPTH * B_PITCH + 16 * j);
  }
}

#if HAS_A_GROWN_RING
CHECK_OF_GROWN_MEMORY(RING_BYTES)
#endif

KERNEL(GROUP_SIZE) gemm(GEMM_PARAMETERS) {
#if HAS_A_GROWN_RING
  GROWN_MEMORY(ring, Packed, RING_BYTES);
#else
  local uint4 ring_memory[RING_BYTES / 16];
  local Packed* ring = (local Packed*)ring_memory;
#endif
  const Tile tile = locate_tile(a_panels, b_panels, depth, slice_depth, slice_stride, c_data, c);
  if (is_empty(tile) || IS_IDLE) return;
  const int lane = (uint)get_local_id(0) % 32;
  const int row = (uint)get_local_id(0) / 32 % ROW_WARPS * WARP_ROWS;
  const int col = (uint)get_local_id(0) / 32 / ROW_WARPS * WARP_COLS;
  local const Packed* my_a = ring + row + a_lane_offset(lane, A_PITCH);
  local const Packed* my_b = ring + A_PITCH * STAGE_DEPTH + col + b_lane_offset(lane, B_PITCH);

  Copier a = copier_of(ring, a_data, tile.a, tile.depth);
  Copier b = copier_of(ring + A_PITCH * STAGE_DEPTH, b_data, tile.b, tile.depth);
  UNROLLED for (int s = 0; s < STAGES; ++s) start_stage(&a, &b, s * STAGE_SIZE);
  AWAIT_STAGES(STAGES - 1);

  Sum sums[ROW_FRAGMENTS][2 * COL_FRAGMENTS][4] = {};
  Fragments fragments[2];
  int stage = 0;
  load_step(&fragments[0], my_a, my_b, 0);
  _Pragma("unroll 1") for (int left = tile.depth; left > 0; left -= TILE_DEPTH) {
    UNROLLED for (int step = 0; step < TILE_DEPTH / MMA_DEPTH; ++step) {
      const int next = (step + 1) % STAGE_STEPS;
      const int spent = stage;
      if (next == 0) {
        AWAIT_STAGES(STAGES - 2);
        stage = stage == (STAGES - 1) * STAGE_SIZE ? 0 : stage + STAGE_SIZE;
      }
      load_step(&fragments[(step + 1) % 2], my_a + stage, my_b + stage, next);
      if (next == 0) start_stage(&a, &b, spent);
      UNROLLED for (int j = 0; j < 2 * COL_FRAGMENTS; ++j) {
        UNROLLED for (int i = 0; i < ROW_FRAGMENTS; ++i) {
          multiply_add(sums[i][j], fragments[step % 2].a[i], fragments[step % 2].b[j / 2], j % 2);
        }
      }
    }
  }

#define col_at(s) (col + (s) / 4 * 16 + fragment_col(lane, (s) / 2 % 2, (s) % 2))
#define row_at(r) (row + (r) / 2 * 16 + fragment_row(lane, (r) % 2))
#define sum_at(r, s) sums[(r) / 2][(s) / 2][(r) % 2 * 2 + (s) % 2]
  WRITE_TILE(2 * ROW_FRAGMENTS, 4 * COL_FRAGMENTS)
}
