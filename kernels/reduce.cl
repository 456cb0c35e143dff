// Reductions in two launches, both in a fixed order. See Reduction and Tally in core/operation.hpp.

#define DOT 0
#define SUM 1
#define SUM_OF_MAGNITUDES 2
#define SUM_OF_SQUARES 3
#define LARGEST_MAGNITUDE 4
#define SMALLEST_MAGNITUDE 5
#define LARGEST 6
#define SMALLEST 7

typedef struct {
  long position;
  Real parts[3];
} Tally;

// Blue's thresholds and scales, as in core/norm.hpp.
#define SMALL BY_PRECISION(0x1p-63f, 0x1p-511)
#define LARGE BY_PRECISION(0x1p40f, 0x1p486)
#define SCALE_UP BY_PRECISION(0x1p86f, 0x1p563)
#define SCALE_DOWN BY_PRECISION(0x1p-76f, 0x1p-538)

#if COMPLEX
#define real_part(z) (z).x
#define imag_part(z) (z).y
#else
#define real_part(x) (x)
#define imag_part(x) ((Real)0)
#endif

INLINE void add_square(Tally* tally, Real part) {
  const Real size = fabs(part);
  if (size > LARGE) {
    tally->parts[2] += (size * SCALE_DOWN) * (size * SCALE_DOWN);
  } else if (size < SMALL) {
    tally->parts[0] += (size * SCALE_UP) * (size * SCALE_UP);
  } else {
    tally->parts[1] += size * size;
  }
}

INLINE Real key_of(int kind, Value x) {
  const Real size = kind >= LARGEST ? real_part(x) : magnitude(x);
  return kind == SMALLEST || kind == SMALLEST_MAGNITUDE ? -size : size;
}

// The greatest key wins, and the first of a tie. A NaN wins only in first place, as in the reference.
INLINE void compete(Tally* tally, Real key, long position) {
  if (isnan(key)) key = position == 0 ? INFINITY : -INFINITY;
  if (key > tally->parts[0] || (key == tally->parts[0] && position < tally->position)) {
    tally->parts[0] = key;
    tally->position = position;
  }
}

INLINE void absorb(int kind, Tally* tally, Value x, Value y, long position) {
  if (kind == DOT) {
    tally->parts[0] += real_part(multiply(x, y));
    tally->parts[1] += imag_part(multiply(x, y));
  } else if (kind == SUM) {
    tally->parts[0] += real_part(x) + imag_part(x);
  } else if (kind == SUM_OF_MAGNITUDES) {
    tally->parts[0] += magnitude(x);
  } else if (kind == SUM_OF_SQUARES) {
    add_square(tally, real_part(x));
    if (COMPLEX) add_square(tally, imag_part(x));
  } else {
    compete(tally, key_of(kind, x), position);
  }
}

INLINE Tally merge(int kind, Tally tally, Tally other) {
  if (kind >= LARGEST_MAGNITUDE) {
    compete(&tally, other.parts[0], other.position);
  } else {
    UNROLLED for (int p = 0; p < 3; ++p) tally.parts[p] += other.parts[p];
  }
  return tally;
}

INLINE Tally empty_tally(int kind) {
  const Tally tally = {LONG_MAX, {kind >= LARGEST_MAGNITUDE ? -INFINITY : 0, 0, 0}};
  return tally;
}

// Leaves the work-group's total in shared[0], for its first work-item.
INLINE void merge_group(int kind, local Tally* shared, Tally mine) {
  const int item = get_local_id(0);
  shared[item] = mine;
  for (int distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < distance) shared[item] = merge(kind, shared[item], shared[item + distance]);
  }
}

INLINE void absorb_run(int kind, Tally* tally, View x, Run xs, Run ys, long i, int count) {
  FOR_RUN(e) {
    const Value value = as_viewed(x, widen_input(xs.at[e]));
    if (e < count) absorb(kind, tally, value, widen_input(ys.at[e]), x.shift + i + e);
  }
}

INLINE Tally scan(int kind, global const Input* x_data, View x, global const Input* y_data, View y,
                  long share) {
  const long end = min(x.rows, (long)(get_group_id(0) + 1) * share);
  long i = get_group_id(0) * share + get_local_id(0) * VECTOR_WIDTH;
  Tally tally = empty_tally(kind);
  if (is_whole_run(x_data + address(x, i, 0), x.row_stride, end - i) &&
      is_whole_run(y_data + address(y, i, 0), y.row_stride, end - i)) {
    global const Input* xs = x_data + x.offset;
    global const Input* ys = y_data + y.offset;
    const long first = i;
    long best_run = i;
    Real best_key = -INFINITY;
    _Pragma("unroll 2") for (; i + VECTOR_WIDTH <= end; i += GROUP_SIZE * VECTOR_WIDTH) {
      const Run run = *(global const Run*)(xs + i);
      if (kind < LARGEST_MAGNITUDE) {
        absorb_run(kind, &tally, x, run, kind == DOT ? *(global const Run*)(ys + i) : run, i, VECTOR_WIDTH);
      } else {
        Real key = best_key;
        FOR_RUN(e) key = fmax(key, key_of(kind, widen_input(run.at[e])));
        best_run = key > best_key ? i : best_run;
        best_key = key;
      }
    }
    // Keeping positions is slow, so a search has only noted its best run. The first may hold a winning NaN.
    for (int pass = 0; pass < 2 && kind >= LARGEST_MAGNITUDE; ++pass) {
      const long at = pass == 0 ? first : best_run;
      const Run run = read_down(x_data, x, at, 0);  // Intel's compiler for GPUs crashes on a plain load.
      absorb_run(kind, &tally, x, run, run, at, VECTOR_WIDTH);
    }
  }
  for (; i < end; i += GROUP_SIZE * VECTOR_WIDTH) {
    const Run run = read_down(x_data, x, i, 0);
    absorb_run(kind, &tally, x, run, kind == DOT ? read_down(y_data, y, i, 0) : run, i,
               min(end - i, (long)VECTOR_WIDTH));
  }
  return tally;
}

// Each work-group takes `share` elements. Naming each kind lets the compiler make a loop for it.
KERNEL(GROUP_SIZE)
reduce(int kind, global const Input* x_data, View x, global const Input* y_data, View y, long share,
       global Tally* partials) {
  local Tally shared[GROUP_SIZE];
  Tally mine = empty_tally(kind);
#define SCAN_IF(fixed) \
  if (kind == fixed) mine = scan(fixed, x_data, x, y_data, y, share)
  SCAN_IF(DOT);
  SCAN_IF(SUM);
  SCAN_IF(SUM_OF_MAGNITUDES);
  SCAN_IF(SUM_OF_SQUARES);
  SCAN_IF(LARGEST_MAGNITUDE);
  SCAN_IF(SMALLEST_MAGNITUDE);
  SCAN_IF(LARGEST);
  SCAN_IF(SMALLEST);
  merge_group(kind, shared, mine);
  if (get_local_id(0) == 0) partials[get_group_id(0)] = shared[0];
}

KERNEL(GROUP_SIZE)
reduce_partials(int kind, global const Tally* partials, int count, global Output* tally_data, View tally) {
  local Tally shared[GROUP_SIZE];
  Tally mine = empty_tally(kind);
  for (int i = get_local_id(0); i < count; i += GROUP_SIZE) mine = merge(kind, mine, partials[i]);
  merge_group(kind, shared, mine);
  global Tally* total = (global Tally*)(tally_data + tally.offset);
  if (get_local_id(0) == 0) *total = merge(kind, *total, shared[0]);
}
