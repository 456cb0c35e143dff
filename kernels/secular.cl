// One level of divide and conquer: joining pairs of solved halves. core/lapack/merge_plan.hpp describes the
// plan, which has a row for each column of the vectors. No work-item depends on another.
//
// A join solves f = 1 + the sum of weight^2 / (pole - root) = 0, for singular values with the squares of
// poles and roots. A root is kept as its offset from the nearer pole, its origin, so that its distance from
// every pole is accurate.

// The columns of the plan,
enum {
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
typedef struct {
  Real sum, weight;
} Side;

// From the farthest to the nearest, which rounds least.
INLINE Side add_side(Join join, int farthest, int nearest, int step, int origin, Real offset) {
  const Real least = gap(join, nearest, origin) - offset;
  Side side = {0, 0};
  _Pragma("unroll 4") for (int i = farthest; i != nearest + step; i += step) {
    const Real quotient = join.weights[i] / (gap(join, i, origin) - offset);
    side.sum += join.weights[i] * quotient;
    side.weight += (least * quotient) * (least * quotient);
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
KERNEL(GROUP_SIZE) find_roots(JOIN_PARAMETERS, long first_item) {
  const int column = first_item + item_index();
  if (column >= plan.rows) return;
  const Join join = join_of(plan_data, plan, column, squares);
  const int j = column - join.begin;
  const bool is_last = j == join.count - 1;
  const int below = j - is_last;
  int origin = j;
  Real offset = 0;
  for (int i = 0; i < (is_last ? join.count : 0); ++i) offset += join.weights[i] * join.weights[i];
  if (j < join.count - 1) offset = gap(join, j + 1, j) / 2;
  Real inner = 0;
  Real outer = 2 * offset;
  for (int step = 0; j < join.count && join.count > 1; ++step) {
    const Side left = add_side(join, 0, below, 1, origin, offset);
    const Side right = add_side(join, join.count - 1, below + 1, -1, origin, offset);
    const Real f = 1 + left.sum + right.sum;
    if (step == 0 && !is_last && f < 0) origin = j + 1, offset = -offset;
    if (fabs(f) <= EPSILON * (1 + fabs(left.sum) + fabs(right.sum))) break;
    if ((f > 0) == (offset > 0)) {
      outer = fabs(offset);
    } else {
      inner = fabs(offset);
    }
    const Real near = origin == below ? left.weight : right.weight;
    const Real far = origin == below ? right.weight : left.weight;
    const Real g = gap(join, 2 * below + 1 - origin, origin);
    const Real next = model_root(f + near / offset - far / (g - offset), near, far, g, is_last);
    const Real size = offset > 0 ? next : -next;
    const Real middle = as_real(hadd(as_bits(inner), as_bits(outer)));
    if (!(middle > inner) || fabs(next - offset) <= EPSILON * fabs(offset)) break;
    offset = copysign(step < RATIONAL_STEPS && size > inner && size < outer ? size : middle, offset);
  }
  AT(notes, column, OFFSET) = offset;
  AT(notes, column, ORIGIN) = origin;
}

// Of pole i from root j.
#define DISTANCE(i, j) \
  (gap(join, i, AT(notes, join.begin + (j), ORIGIN)) - AT(notes, join.begin + (j), OFFSET))

// The weights for which the roots as found are exact. Vectors from these are orthogonal however close the
// roots are (Gu and Eisenstat, 1994).
KERNEL(GROUP_SIZE) find_true_weights(JOIN_PARAMETERS) {
  const int column = item_index();
  if (column >= plan.rows) return;
  const Join join = join_of(plan_data, plan, column, squares);
  const int i = column - join.begin;
  if (i >= join.count) return;
  Real square = -DISTANCE(i, i);
  _Pragma("unroll 4") for (int j = 0; j < join.count; ++j) square *=
      j == i ? 1 : DISTANCE(i, j) / gap(join, i, j);
  AT(notes, column, TRUE_WEIGHT) = copysign(sqrt(fabs(square)), join.weights[i]);
}

// Before it is normalised. Only singular vectors have a left side.
#define COMPONENT(i)   \
  (is_left && (i) == 0 \
       ? -1            \
       : AT(notes, join.begin + (i), TRUE_WEIGHT) / DISTANCE(i, j) * (is_left ? join.poles[i] : 1))

// Row c of `mix` gets how much of each old vector goes into the new vector c.
KERNEL(GROUP_SIZE) form_mix(JOIN_PARAMETERS, global Real* mix_data, View mix, int is_left) {
  const int column = item_index();
  if (column >= plan.rows) return;
  const Join join = join_of(plan_data, plan, column, squares);
  const int j = column - join.begin;
  const int poles = j < join.count ? join.count : 0;
  Real largest = 0;
  _Pragma("unroll 4") for (int i = 0; i < poles; ++i) largest = fmax(largest, fabs(COMPONENT(i)));
  const Real scale = poles > 0 ? ldexp((Real)1, -ilogb(largest)) : 0;
  Real sum = 0;
  _Pragma("unroll 4") for (int i = 0; i < poles; ++i) sum += (COMPONENT(i) * scale) * (COMPONENT(i) * scale);
  const Real length = sqrt(sum);
  const int size = (int)AT(plan, column, END) - join.begin;
  _Pragma("unroll 4") for (int i = 0; i < size; ++i) {
    AT(mix, column, (int)AT(plan, join.begin + i, SOURCE)) =
        i < poles ? COMPONENT(i) * scale / length : i == j;
  }
  for (int turn = join.begin + (int)AT(plan, column, ROTATIONS) - 1; turn >= join.begin; --turn) {
    if (is_left && AT(plan, turn, IS_TWO_SIDED) == 0) continue;
    global Real* kept = &AT(mix, column, (int)AT(plan, turn, KEPT));
    global Real* cleared = &AT(mix, column, (int)AT(plan, turn, CLEARED));
    const Real x = *kept;
    const Real y = *cleared;
    *kept = AT(plan, turn, COSINE) * x - AT(plan, turn, SINE) * y;
    *cleared = AT(plan, turn, SINE) * x + AT(plan, turn, COSINE) * y;
  }
}

// The new vectors of every join at once, with a work-item for each row and each column of the widest.
KERNEL(GROUP_SIZE)
apply_mix(global const Real* plan_data, View plan, global const Real* old_data, View old,
          global const Real* mix_data, View mix, global Real* fresh_data, View fresh) {
  const int i = item_index() % plan.rows;
  const int begin = AT(plan, i, BEGIN);
  const int middle = AT(plan, i, MIDDLE);
  const int end = AT(plan, i, END);
  const int column = begin + item_index() / plan.rows;
  if (column >= end) return;
  Real sum = 0;
  for (int l = i < middle ? begin : middle; l < (i < middle ? middle : end); ++l)
    sum += AT(old, i, l) * AT(mix, column, l);
  AT(fresh, i, column) = sum;
}

// The next level's weights come from these.
KERNEL(GROUP_SIZE) note_ends(JOIN_PARAMETERS, global const Real* vectors_data, View vectors) {
  const int column = item_index();
  if (column >= plan.rows) return;
  AT(notes, column, FIRST_ROW) = AT(vectors, (int)AT(plan, column, BEGIN), column);
  AT(notes, column, LAST_ROW) = AT(vectors, (int)AT(plan, column, END) - 1, column);
}

// Numbers in their order, as integers.
INLINE Real number_at(Bits place) { return place < 0 ? -as_real(-place) : as_real(place); }

// The largest eigenvalues of a tridiagonal matrix, rising, each by bisection down to the last bit. The first
// column of `band` is the diagonal, and the second what lies before each element of that.
KERNEL(GROUP_SIZE)
bisect(global const Real* band_data, View band, global Real* values_data, View values, long first_item) {
  const int number = first_item + item_index();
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
