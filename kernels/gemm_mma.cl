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
#define COPY_SIZE (16 / (int)sizeof(Packed))

INLINE void start_copy(local Packed* stage, global const Packed* panel, int width) {
  const uint copies = width * STAGE_DEPTH / COPY_SIZE;
  UNROLLED for (uint first = 0; first < copies; first += GROUP_SIZE) {
    const uint index = (first + (uint)get_local_id(0) % GROUP_SIZE) * COPY_SIZE;
    if (copies % GROUP_SIZE != 0 && index >= width * STAGE_DEPTH) break;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                     shared_address(stage + index + index / width * SKEW)),
                 "l"(panel + index)
                 : "memory");
  }
}

// Every call commits a group, empty or not, so that waiting can count groups.
INLINE void start_stage(local Packed* stage, global const Packed* a, global const Packed* b, bool wanted) {
  if (wanted) {
    start_copy(stage, a, TILE_ROWS);
    start_copy(stage + A_PITCH * STAGE_DEPTH, b, TILE_COLS);
  }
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

KERNEL(GROUP_SIZE) gemm(GEMM_PARAMETERS) {
  local uint4 ring_memory[STAGES * STAGE_SIZE / COPY_SIZE];
  local Packed* ring = (local Packed*)ring_memory;
  const Tile tile = locate_tile(depth, slice_depth, slice_stride, c_data, c);
  if (is_empty(tile) || IS_IDLE) return;
  const int lane = (uint)get_local_id(0) % 32;
  const int row = (uint)get_local_id(0) / 32 % ROW_WARPS * WARP_ROWS;
  const int col = (uint)get_local_id(0) / 32 / ROW_WARPS * WARP_COLS;
  local const Packed* my_a = ring + row + a_lane_offset(lane, A_PITCH);
  local const Packed* my_b = ring + A_PITCH * STAGE_DEPTH + col + b_lane_offset(lane, B_PITCH);

  global const Packed* a = packed_a + tile.a_offset;
  global const Packed* b = packed_b + tile.b_offset;
  int unfetched = tile.depth;
#define FETCH_INTO(offset)                           \
  start_stage(ring + (offset), a, b, unfetched > 0); \
  a += TILE_ROWS * STAGE_DEPTH, b += TILE_COLS * STAGE_DEPTH, unfetched -= STAGE_DEPTH

  UNROLLED for (int s = 0; s < STAGES; ++s) { FETCH_INTO(s * STAGE_SIZE); }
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
      if (next == 0) {
        FETCH_INTO(spent);
      }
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
