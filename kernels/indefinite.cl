// A = L D L^H or L D L^T by Bunch and Kaufman's pivoting, in the lower triangle, and solving by D.
//
// Earlier steps of the panel have not touched the rest of A: it stands at A - P W^H, where P has their
// columns of L, and W those of L D. A step takes one column or two, so only the device knows where the next
// begins. It is three launches: `offer` brings the leading column up to date, then its rival's if that may be
// needed, and `settle` chooses the pivot and divides by it.

#define LEAST_SHARE ((Real)0.6403882f)  // (1 + sqrt(17)) / 8 makes the bound on growth least.

// `candidates` has the two columns, and `peaks` the largest element of each, for each work-group of `offer`.
#define STEP_PARAMETERS                                                                     \
  global Value *a_data, View a, global Value *p_data, View p, global Value *w_data, View w, \
      global Value *candidates_data, View candidates, global Real *peaks_data, View peaks,  \
      global Real *places_data, View places, int step
#define STEP_COLUMN (step == 0 ? 0 : (int)AT(places, step - 1, 0))

INLINE Value mirrored(View a, Value value) { return a.mirror == MIRROR_CONJUGATE ? conjugate(value) : value; }

typedef struct {
  Real size, row;
} Peak;

INLINE Peak higher(Peak a, Peak b) { return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a; }

#define FAN 8  // The peaks that are left after the first of two rounds.

INLINE Peak peak_of_group(local Peak* shared, Peak own) {
  UNROLLED for (int round = 0; round < 2; ++round) {
    const int width = round == 0 ? FAN : 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = get_local_id(0) % width; other < (round == 0 ? GROUP_SIZE : FAN); other += width)
      own = higher(own, shared[other]);
  }
  return own;
}

INLINE Peak peak_of_column(local Peak* shared, global const Real* peaks_data, View peaks, int candidate,
                           int groups) {
  Peak own = {0, 0};
  for (int group = get_local_id(0); group < groups; group += GROUP_SIZE)
    own = higher(own, (Peak){AT(peaks, group, 2 * candidate), AT(peaks, group, 2 * candidate + 1)});
  return peak_of_group(shared, own);
}

KERNEL(GROUP_SIZE) offer(STEP_PARAMETERS, int is_rival) {
  local Value shared[GROUP_SIZE];
  local Peak shared_peaks[GROUP_SIZE];
  const int k = STEP_COLUMN;
  const int i = get_group_id(0) * ROW_LANES + get_local_id(0) % ROW_LANES;
  const int lane = get_local_id(0) / ROW_LANES;
  const Peak lead = peak_of_column(shared_peaks, peaks_data, peaks, 0, is_rival ? get_num_groups(0) : 0);
  const int col = is_rival ? (int)lead.row : k;
  const bool is_active =
      i >= k && i < a.rows && (!is_rival || magnitude(AT(candidates, k, 0)) < LEAST_SHARE * lead.size);

  Value change = ZERO;
  _Pragma("unroll 8") for (int c = lane; c < (is_active ? k : 0); c += COL_LANES) {
    change += multiply(AT(p, i, c), mirrored(a, AT(w, col, c)));
  }
  change = sum_across(shared, change, ROW_LANES, GROUP_SIZE);
  Peak own = {0, 0};
  if (is_active && lane == 0) {
    const Value value = element(a_data, a, i, col) - change;
    AT(candidates, i, is_rival) = i == col && a.mirror == MIRROR_CONJUGATE ? real_only(value) : value;
    if (i != col) own = higher(own, (Peak){magnitude(value), i});
  }
  own = peak_of_group(shared_peaks, own);
  if (get_local_id(0) == 0) {
    AT(peaks, get_group_id(0), 2 * is_rival) = own.size;
    AT(peaks, get_group_id(0), 2 * is_rival + 1) = own.row;
  }
}

typedef struct {
  Value first, second;
} Pair;

// The row x for which x [d.first, above; below, d.second] = b. The elements off the diagonal are the larger.
INLINE Pair divide_by_block(Pair b, Pair d, Value below, Value above) {
  const Pair ratios = {divide(d.first, above), divide(d.second, below)};
  const Value determinant = multiply(ratios.first, ratios.second) - ONE;
  return (Pair){divide(divide(multiply(b.first, ratios.second) - b.second, determinant), above),
                divide(divide(multiply(b.second, ratios.first) - b.first, determinant), below)};
}

// A work-item for each row. L's columns reach A as LAPACK has them, which later exchanges leave alone.
KERNEL(GROUP_SIZE)
settle(STEP_PARAMETERS, global Real* pivots_data, View pivots, int origin, global int* info) {
  local Peak shared[GROUP_SIZE];
  const int k = STEP_COLUMN;
  const int i = item_index();
  const int groups = (a.rows + ROW_LANES - 1) / ROW_LANES;
  const Peak lead = peak_of_column(shared, peaks_data, peaks, 0, groups);
  const Peak rival = peak_of_column(shared, peaks_data, peaks, 1, groups);
  if (k == a.rows && i == 0) AT(places, step, 0) = k;
  if (k == a.rows) return;

  const Real diagonal = magnitude(AT(candidates, k, 0));
  const bool stays =
      !(diagonal < LEAST_SHARE * lead.size && diagonal < LEAST_SHARE * lead.size * (lead.size / rival.size));
  const int partner = stays ? k : (int)lead.row;
  const bool is_block = !stays && magnitude(AT(candidates, partner, 1)) < LEAST_SHARE * rival.size;
  const int last = k + is_block;
  const int chosen = !stays && !is_block;
  const Value pivot = AT(candidates, partner, chosen);
  if (i == 0) {
    AT(places, step, 0) = last + 1;
    AT(pivots, k, 0) = AT(pivots, last, 0) = (is_block ? -1 : 1) * (origin + partner + 1);
    if (is_zero(pivot)) *info = 1;
  }

  // Row and column `last` take the partner's place. What takes theirs is among the candidates.
  for (int c = i; c < (partner != last ? k : 0); c += get_num_groups(0) * GROUP_SIZE) {
    AT(p, partner, c) = AT(p, last, c);
    AT(w, partner, c) = AT(w, last, c);
  }
  if (i < k || i >= a.rows) return;
  if (partner != last && i == last) AT(a, partner, partner) = AT(a, i, last);
  if (partner != last && i > partner) AT(a, i, partner) = AT(a, i, last);
  if (i > last && i < partner) AT(a, partner, i) = mirrored(a, AT(a, i, last));

  const int source = i == last ? partner : i == partner ? last : i;
  const Pair row = {AT(candidates, source, chosen), is_block ? AT(candidates, source, 1) : ZERO};
  Pair l = row;
  if (i > last && is_block) {
    l = divide_by_block(row, (Pair){AT(candidates, k, 0), AT(candidates, partner, 1)}, pivot,
                        mirrored(a, pivot));
  } else if (i > last) {
    l.first = divide(row.first, pivot);
  }
  AT(a, i, k) = AT(p, i, k) = l.first;
  AT(w, i, k) = row.first;
  if (!is_block || i == k) return;
  AT(a, i, last) = AT(p, i, last) = l.second;
  AT(w, i, last) = row.second;
}

// `steps` has two columns: the row that each row is exchanged with, and the size of the block that it begins.
#define PARTNER 0
#define BLOCK_SIZE 1

// Makes L a triangle: a work-item gives its column the later exchanges, and takes D's element out of it.
KERNEL(GROUP_SIZE)
straighten(global Value* a_data, View a, global Value* beside_data, View beside,
           global const Real* steps_data, View steps) {
  const int j = item_index();
  if (j >= a.cols) return;
  const bool begins_pair = AT(steps, j, BLOCK_SIZE) == 2;
  if (begins_pair) AT(beside, j, 0) = AT(a, j + 1, j), AT(a, j + 1, j) = ZERO;
  for (int i = j + 1 + begins_pair; i < a.rows; ++i) {
    const int partner = AT(steps, i, PARTNER);
    if (partner == i) continue;
    const Value held = AT(a, i, j);
    AT(a, i, j) = AT(a, partner, j);
    AT(a, partner, j) = held;
  }
}

// B = D^-1 B, after `straighten`.
KERNEL(GROUP_SIZE)
divide_by_d(global const Value* a_data, View a, global const Value* beside_data, View beside,
            global const Real* steps_data, View steps, global Value* b_data, View b) {
  const long j = item_index() / b.rows;
  const long i = item_index() - j * b.rows;
  if (j >= b.cols) return;
  if (AT(steps, i, BLOCK_SIZE) == 1) AT(b, i, j) = divide(AT(b, i, j), element(a_data, a, i, i));
  if (AT(steps, i, BLOCK_SIZE) != 2) return;
  const Pair d = {element(a_data, a, i, i), element(a_data, a, i + 1, i + 1)};
  const Pair x = divide_by_block((Pair){AT(b, i, j), AT(b, i + 1, j)}, d, mirrored(a, AT(beside, i, 0)),
                                 AT(beside, i, 0));
  AT(b, i, j) = x.first;
  AT(b, i + 1, j) = x.second;
}
