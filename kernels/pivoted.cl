// Steps of QR and of Cholesky's method that each take the largest column that is left, and the first of
// equals. The steps of a panel, from column `first` on, leave the rest of the matrix to one product.

#define AT(view, i, j) view##_data[address(view, i, j)]

typedef struct {
  Real size;
  int place, index;
} Candidate;

#define NO_CANDIDATE ((Candidate){-INFINITY, INT_MAX, 0})

INLINE Candidate better_of(Candidate a, Candidate b) {
  return b.size > a.size || (b.size == a.size && b.place < a.place) ? b : a;
}

INLINE Candidate best_of_the_group(local Candidate* shared, Candidate own) {
  const int item = get_local_id(0);
  shared[item] = own;
  for (int gap = 1; gap < GROUP_SIZE; gap *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % (2 * gap) == 0 && item + gap < GROUP_SIZE)
      shared[item] = better_of(shared[item], shared[item + gap]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[0];
}

// Cholesky's rows stay where they are. Their state has these columns.
#define SIZE 0   // What is left of the row's diagonal element.
#define PLACE 1  // Where the exchanges so far would have brought it.

// Finds column j of L, and counts it. If no element is above `least`, the column is zero and nothing changes.
KERNEL(GROUP_SIZE)
cholesky_step(global const Value* a_data, View a, global Value* l_data, View l, global const Real* old_data,
              View old, global Real* next_data, View next, global Real* count_data, View count, Factor least,
              int first, int j) {
  local Candidate shared[GROUP_SIZE];
  Candidate pivot = NO_CANDIDATE;
  for (int row = get_local_id(0); row < a.rows; row += GROUP_SIZE) {
    const int place = AT(old, row, PLACE);
    if (place >= j) pivot = better_of(pivot, (Candidate){AT(old, row, SIZE), place, row});
  }
  pivot = best_of_the_group(shared, pivot);
  const long i = item_index();
  if (i >= a.rows) return;
  const bool goes_on = pivot.size > least.real;
  int place = AT(old, i, PLACE);
  Value own = ZERO;
  if (goes_on && i == pivot.index) {
    own = ONE * sqrt(pivot.size);
    place = j;
    AT(count, 0, 0) = j + 1;
  } else if (goes_on && place >= j) {
    for (int k = first; k < j; ++k) own += multiply(AT(l, i, k), conjugate(AT(l, pivot.index, k)));
    own = (element(a_data, a, i, pivot.index) - own) / sqrt(pivot.size);
    if (place == j) place = pivot.place;
  }
  AT(l, i, j) = own;
  AT(next, i, SIZE) = AT(old, i, SIZE) - square_of(own);
  AT(next, i, PLACE) = place;
}

// Within QR's panel the matrix is A - V F^H, where V is the panel's reflectors. Each column has this state.
#define NORM 0        // Of its rows that are left, by subtracting the squares of the others.
#define EXACT_NORM 1  // The last that was computed afresh.
#define ORIGIN 2

// The rows of what one kernel notes for the next.
#define STEPS_DONE 0
#define IS_STALE 1  // A norm has lost its digits, so the panel takes no more steps.
#define PIVOT 2
#define SCALE 3  // The exponent that the pivot's column has been divided by.
#define LEAD 4
#define NOTE(row) real_part(AT(notes, row, 0))

// Exchanges column j with its pivot, and brings it up to date.
KERNEL(GROUP_SIZE)
choose_column(global Value* a_data, View a, global const Value* f_data, View f, global const Real* state_data,
              View state, global Value* notes_data, View notes, int first, int j) {
  local Candidate shared[GROUP_SIZE];
  Candidate pivot = {-INFINITY, j, j};
  _Pragma("unroll 8") for (int col = j + get_local_id(0); col < a.cols; col += GROUP_SIZE) {
    pivot = better_of(pivot, (Candidate){AT(state, col, NORM), col, col});
  }
  pivot = best_of_the_group(shared, pivot);
  const long i = item_index();
  if (i >= a.rows || NOTE(IS_STALE) != 0) return;
  const int scale = pivot.size > 0 ? ilogb(pivot.size) : 0;
  Value own = AT(a, i, pivot.index);
  AT(a, i, pivot.index) = AT(a, i, j);
  Value sum = ZERO;
  _Pragma("unroll 8") for (int k = i >= j ? first : j; k < j; ++k) {
    sum += multiply(AT(a, i, k), conjugate(AT(f, pivot.index, k - first)));
  }
  own -= sum;
  AT(a, i, j) = i > j ? shifted(own, -scale) : own;
  if (i != j) return;
  AT(notes, STEPS_DONE, 0) = ONE * (Real)(j + 1 - first);
  AT(notes, PIVOT, 0) = ONE * (Real)pivot.index;
  AT(notes, SCALE, 0) = ONE * (Real)scale;
  AT(notes, LEAD, 0) = own;
}

// Makes column j a reflector, and finds its column of F, row j of R and the new norms. `sums` has the product
// of each column from `first` on with column j, below row j. A work-item takes a row and a column.
KERNEL(GROUP_SIZE)
finish_column(global Value* a_data, View a, global Value* f_data, View f, global Real* state_data, View state,
              global Value* notes_data, View notes, global const Value* sums_data, View sums,
              global Value* tau_data, View tau, int first, int j) {
  if (NOTE(STEPS_DONE) != j + 1 - first) return;
  const int scale = NOTE(SCALE), depth = j - first;
  const Reflector h = reflector_of_any_size(AT(notes, LEAD, 0), real_part(AT(sums, j, 0)), scale);
  const Value factor = shifted(h.reciprocal, scale - h.exponent);
  const long own = item_index();
  if (own == j) AT(a, j, j) = ONE * h.beta, AT(tau, j, 0) = h.tau;
  if (own <= j) return;
  if (own < a.rows) AT(a, own, j) = multiply(AT(a, own, j), factor);
  if (own >= a.cols) return;

  const long source = own == (long)NOTE(PIVOT) ? j : own;
  Value product = conjugate(AT(a, j, own)) + multiply(AT(sums, own, 0), factor);
  Value row = AT(a, j, own);
  _Pragma("unroll 8") for (int k = 0; k < depth; ++k) {
    const Value earlier = AT(f, source, k), v = AT(a, j, first + k);
    product -= multiply(earlier, conjugate(v) + multiply(AT(sums, first + k, 0), factor));
    row -= multiply(v, conjugate(earlier));
  }
  // Apart from that loop, whose loads would each wait for the store before them.
  for (int k = 0; k < depth && source != own; ++k) AT(f, own, k) = AT(f, source, k);
  AT(f, own, depth) = product = multiply(h.tau, product);
  AT(a, j, own) = row -= conjugate(product);

  const Real norm = AT(state, source, NORM), exact = AT(state, source, EXACT_NORM);
  const Real origin = AT(state, source, ORIGIN);
  const Real share = norm > 0 ? hypot(real_part(row), imaginary_part(row)) / norm : 0;
  const Real left = fmax((1 + share) * (1 - share), (Real)0);
  if (norm > 0 && left * (norm / exact) * (norm / exact) <= sqrt(EPSILON / 2)) AT(notes, IS_STALE, 0) = ONE;
  if (source != own) AT(state, source, ORIGIN) = AT(state, own, ORIGIN);
  AT(state, own, NORM) = norm * sqrt(left);
  AT(state, own, EXACT_NORM) = exact;
  AT(state, own, ORIGIN) = origin;
}
