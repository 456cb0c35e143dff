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
#define LARGE BY_PRECISION(0x1p52f, 0x1p486)
#define SCALE_UP BY_PRECISION(0x1p75f, 0x1p537)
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
    const Real key = kind >= LARGEST ? real_part(x) : magnitude(x);
    compete(tally, kind == SMALLEST || kind == SMALLEST_MAGNITUDE ? -key : key, position);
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

INLINE Tally scan(int kind, global const Input* x_data, View x, global const Input* y_data, View y,
                  long share) {
  Tally tally = empty_tally(kind);
  const long end = min(x.rows, (long)(get_group_id(0) + 1) * share);
  for (long i = get_group_id(0) * share + get_local_id(0) * VECTOR_WIDTH; i < end;
       i += GROUP_SIZE * VECTOR_WIDTH) {
    const Run xs = read_down(x_data, x, i, 0);
    const Run ys = kind == DOT ? read_down(y_data, y, i, 0) : xs;
    FOR_RUN(e) {
      if (i + e < end)
        absorb(kind, &tally, as_viewed(x, widen_input(xs.at[e])), widen_input(ys.at[e]), x.shift + i + e);
    }
  }
  return tally;
}

// Each work-group takes `share` elements. The cases let the compiler make a loop for each kind.
KERNEL(GROUP_SIZE)
reduce(int kind, global const Input* x_data, View x, global const Input* y_data, View y, long share,
       global Tally* partials) {
  local Tally shared[GROUP_SIZE];
  Tally mine;
  switch (kind) {
#define CASE(k) \
  case k: mine = scan(k, x_data, x, y_data, y, share); break;
    CASE(DOT)
    CASE(SUM) CASE(SUM_OF_MAGNITUDES) CASE(SUM_OF_SQUARES) CASE(LARGEST_MAGNITUDE) CASE(SMALLEST_MAGNITUDE)
        CASE(LARGEST) default : CASE(SMALLEST)
  }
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
