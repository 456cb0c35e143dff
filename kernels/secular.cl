// One level of divide and conquer: joining pairs of solved halves. core/lapack/merge_plan.hpp describes the
// plan, which has a row for each column of the vectors. Where a column takes sums over its join, it has a
// work-group.
//
// A join solves f = 1 + the sum of weight^2 / (pole - root) = 0, for singular values with the squares of
// poles and roots. A root is kept as its offset from the nearer pole, its origin, so that its distance from
// every pole is accurate.

// The columns of the plan,
enum {
  NUMBER,
  BEGIN,
  MIDDLE,
  END,
  POLES,
  ROTATIONS,
  SOURCE,
  POLE,
  WEIGHT,
  KEPT,
  CLEARED,
  COSINE,
  SINE,
  IS_TWO_SIDED
};
// and of the notes.
enum { OFFSET, ORIGIN, FIRST_ROW, LAST_ROW, TRUE_WEIGHT };

#define AT(view, i, j) view##_data[address(view, i, j)]
#define JOIN_PARAMETERS \
  global const Real *plan_data, View plan, global Real *notes_data, View notes, int squares
#define RATIONAL_STEPS 20

typedef BY_PRECISION(int, long) Bits;
#define as_bits BY_PRECISION(as_int, as_long)
#define as_real BY_PRECISION(as_float, as_double)

#define LANES (MOST_LANES < 32 ? MOST_LANES : 32)
#define FAN (LANES < 8 ? 1 : 8)
#define LANE ((int)get_local_id(0))
#define FOR_OWN(i, end) _Pragma("unroll 2") for (int i = LANE; i < (end); i += LANES)

// Gives each lane's `own` what `combine` makes of them all.
#define ACROSS_LANES(own, combine, shared)                                                  \
  do {                                                                                      \
    shared[LANE] = own;                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                           \
    if (LANE < FAN) {                                                                       \
      UNROLLED for (int k = FAN; k < LANES; k += FAN) own = combine(own, shared[LANE + k]); \
      shared[LANE] = own;                                                                   \
    }                                                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                           \
    own = shared[0];                                                                        \
    UNROLLED for (int k = 1; k < FAN; ++k) own = combine(own, shared[k]);                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                           \
  } while (0)
#define PLUS(a, b) ((a) + (b))
#define TIMES(a, b) ((a) * (b))

typedef struct {
  global const Real *poles, *weights;
  int begin, count, squares;
} Join;

INLINE Join join_of(global const Real* plan_data, View plan, int column, int squares) {
  const int begin = AT(plan, column, BEGIN);
  return (Join){&AT(plan, begin, POLE), &AT(plan, begin, WEIGHT), begin, AT(plan, column, POLES), squares};
}

INLINE Real gap(Join join, int i, int origin) {
  const Real difference = join.poles[i] - join.poles[origin];
  return join.squares ? difference * (join.poles[i] + join.poles[origin]) : difference;
}

// The terms of the poles on one side, and the weight that the nearest alone would need for their slope.
typedef JOIN(Real, 2) Side;
typedef JOIN(Real, 4) Sides;

// A lane's share, from the farthest to the nearest, which rounds least.
INLINE Side add_side(Join join, int farthest, int nearest, int step, int origin, Real offset) {
  const Real least = gap(join, nearest, origin) - offset;
  Side side = 0;
  FOR_OWN(k, (nearest - farthest) * step + 1) {
    const int i = farthest + k * step;
    const Real quotient = join.weights[i] / (gap(join, i, origin) - offset);
    side += (Side)(join.weights[i], least * quotient) * (Side)(quotient, least * quotient);
  }
  return side;
}

// The root of c - near / t + far / (g - t) that lies between its poles, or beyond the one at zero.
INLINE Real model_root(Real c, Real near, Real far, Real g, bool is_beyond) {
  const Real b = c * g + near + far;
  const Real root = (is_beyond ? -1 : 1) * sqrt(fabs(b * b - 4 * c * near * g));
  return (b > 0) != is_beyond ? 2 * near * g / (b + root) : (b - root) / (2 * c);
}

// Each step fits two poles to f. One that leaves the bracket, and any after the first few, halves the count
// of numbers in the bracket instead. So it always ends.
KERNEL(LANES) find_roots(JOIN_PARAMETERS, long first_column) {
  local Sides shared[LANES];
  const int column = first_column + get_group_id(0);
  const Join join = join_of(plan_data, plan, column, squares);
  const int j = column - join.begin;
  const bool is_last = j == join.count - 1;
  const int below = j - is_last;
  int origin = j;
  Sides squares_of_weights = 0;
  FOR_OWN(i, is_last ? join.count : 0) squares_of_weights += join.weights[i] * join.weights[i];
  ACROSS_LANES(squares_of_weights, PLUS, shared);
  Real offset = j < join.count - 1 ? gap(join, j + 1, j) / 2 : squares_of_weights.s0;
  Real inner = 0;
  Real outer = 2 * offset;
  for (int step = 0; j < join.count && join.count > 1; ++step) {
    Sides sides = (Sides)(add_side(join, 0, below, 1, origin, offset),
                          add_side(join, join.count - 1, below + 1, -1, origin, offset));
    ACROSS_LANES(sides, PLUS, shared);
    const Real f = 1 + sides.s0 + sides.s2;
    if (step == 0 && !is_last && f < 0) origin = j + 1, offset = -offset;
    if (fabs(f) <= EPSILON * (1 + fabs(sides.s0) + fabs(sides.s2))) break;
    if ((f > 0) == (offset > 0)) {
      outer = fabs(offset);
    } else {
      inner = fabs(offset);
    }
    const Real near = origin == below ? sides.s1 : sides.s3;
    const Real far = origin == below ? sides.s3 : sides.s1;
    const Real g = gap(join, 2 * below + 1 - origin, origin);
    const Real next = model_root(f + near / offset - far / (g - offset), near, far, g, is_last);
    const Real size = offset > 0 ? next : -next;
    const Real middle = as_real(hadd(as_bits(inner), as_bits(outer)));
    if (!(middle > inner) || fabs(next - offset) <= EPSILON * fabs(offset)) break;
    offset = copysign(step < RATIONAL_STEPS && size > inner && size < outer ? size : middle, offset);
  }
  if (LANE == 0) AT(notes, column, OFFSET) = offset, AT(notes, column, ORIGIN) = origin;
}

// Of pole i from root j.
#define DISTANCE(i, j) \
  (gap(join, i, AT(notes, join.begin + (j), ORIGIN)) - AT(notes, join.begin + (j), OFFSET))

// The weights for which the roots as found are exact. Vectors from these are orthogonal however close the
// roots are (Gu and Eisenstat, 1994).
KERNEL(LANES) find_true_weights(JOIN_PARAMETERS) {
  local Real shared[LANES];
  const int column = get_group_id(0);
  const Join join = join_of(plan_data, plan, column, squares);
  const int i = column - join.begin;
  Real square = 1;
  FOR_OWN(j, i < join.count ? join.count : 0) square *= DISTANCE(i, j) / (j == i ? 1 : gap(join, i, j));
  ACROSS_LANES(square, TIMES, shared);
  if (LANE == 0) AT(notes, column, TRUE_WEIGHT) = copysign(sqrt(fabs(square)), join.weights[i]);
}

// Before it is normalised. Only singular vectors have a left side.
#define COMPONENT(i)   \
  (is_left && (i) == 0 \
       ? -1            \
       : AT(notes, join.begin + (i), TRUE_WEIGHT) / DISTANCE(i, j) * (is_left ? join.poles[i] : 1))

// Column c of `mix` gets how much of each old vector of its join goes into the new one that `columns` names.
KERNEL(LANES)
form_mix(JOIN_PARAMETERS, global const Real* columns_data, View columns, global Real* mix_data, View mix,
         int is_left) {
  local Real shared[LANES];
  const int c = get_group_id(0);
  const int column = AT(columns, c, 0);
  const Join join = join_of(plan_data, plan, column, squares);
  const int j = column - join.begin;
  const int poles = j < join.count ? join.count : 0;
  Real largest = 0;
  FOR_OWN(i, poles) largest = fmax(largest, fabs(COMPONENT(i)));
  ACROSS_LANES(largest, fmax, shared);
  const Real scale = poles > 0 ? ldexp((Real)1, -ilogb(largest)) : 0;
  Real sum = 0;
  FOR_OWN(i, poles) sum += (COMPONENT(i) * scale) * (COMPONENT(i) * scale);
  ACROSS_LANES(sum, PLUS, shared);
  const Real length = sqrt(sum);
  FOR_OWN(i, (int)AT(plan, column, END) - join.begin) {
    AT(mix, (int)AT(plan, join.begin + i, SOURCE) - join.begin, c) =
        i < poles ? COMPONENT(i) * scale / length : i == j;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  const int turns = LANE == 0 ? AT(plan, column, ROTATIONS) : 0;
  for (int turn = join.begin + turns - 1; turn >= join.begin; --turn) {
    if (is_left && AT(plan, turn, IS_TWO_SIDED) == 0) continue;
    global Real* kept = &AT(mix, (int)AT(plan, turn, KEPT) - join.begin, c);
    global Real* cleared = &AT(mix, (int)AT(plan, turn, CLEARED) - join.begin, c);
    const Real x = *kept;
    const Real y = *cleared;
    *kept = AT(plan, turn, COSINE) * x - AT(plan, turn, SINE) * y;
    *cleared = AT(plan, turn, SINE) * x + AT(plan, turn, COSINE) * y;
  }
}

// The new vectors of many joins at once. Each has as many work-items as the widest has rows.
KERNEL(GROUP_SIZE)
apply_mix(global const Real* plan_data, View plan, global const Real* columns_data, View columns,
          global const Real* old_data, View old, global const Real* mix_data, View mix,
          global Real* fresh_data, View fresh) {
  const int i = item_index() % mix.rows;
  const int c = item_index() / mix.rows;
  if (c >= fresh.cols) return;
  const int column = AT(columns, c, 0);
  const int begin = AT(plan, column, BEGIN);
  const int middle = AT(plan, column, MIDDLE);
  const int end = AT(plan, column, END);
  if (begin + i >= end) return;
  const int2 own = begin + i < middle ? (int2)(begin, middle) : (int2)(middle, end);
  Real sum = 0;
  for (int l = own.x; l < own.y; ++l) sum += AT(old, begin + i - own.x, l) * AT(mix, l - begin, c);
  AT(fresh, i, c) = sum;
}

// The next level's weights come from these.
KERNEL(GROUP_SIZE) note_ends(JOIN_PARAMETERS, global const Real* vectors_data, View vectors) {
  const int column = item_index();
  if (column >= plan.rows) return;
  AT(notes, column, FIRST_ROW) = AT(vectors, 0, column);
  AT(notes, column, LAST_ROW) =
      AT(vectors, (int)(AT(plan, column, END) - AT(plan, column, BEGIN)) - 1, column);
}

// Numbers in their order, as integers.
INLINE Real number_at(Bits place) { return place < 0 ? -as_real(-place) : as_real(place); }

// The largest eigenvalues of a tridiagonal matrix, rising, each by bisection down to the last bit. The first
// column of `band` is the diagonal, and the second what lies before each element of that.
KERNEL(GROUP_SIZE)
bisect(global const Real* band_data, View band, global Real* values_data, View values, long first_group) {
  const int number = first_group * GROUP_SIZE + item_index();
  if (number >= values.rows) return;
  const int wanted = band.rows - values.rows + number + 1;
  Bits high = as_bits((Real)0x1p40f);
  for (Bits low = -high, middle = 0; middle != low; middle = hadd(low, high)) {
    const Real x = number_at(middle);
    int count = 0;
    Real pivot = 1;
    for (int i = 0; i < band.rows; ++i) {
      const Real beside = AT(band, i, 1);
      pivot = AT(band, i, 0) - x - (beside == 0 ? 0 : beside / pivot * beside);
      if (pivot == 0) pivot = -LEAST_NORMAL;
      count += pivot < 0;
    }
    if (count >= wanted) {
      high = middle;
    } else {
      low = middle;
    }
  }
  const Real value = number_at(high);
  AT(values, number, 0) = fabs(value) < LEAST_NORMAL ? 0 : value;
}
