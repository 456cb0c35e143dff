// The diagonal blocks of a triangular matrix: inverting them, and multiplying and solving by them.
//
// A work-group has a work-item for each of the BLOCK_SIZE rows, and takes ITEM_COLS columns of the
// right-hand side. An inverse is a dense column-major block.

#define FOR_COLS(s) UNROLLED for (int s = 0; s < ITEM_COLS; ++s)

// Multiplying by an inverse can multiply the error of substitution by the condition number.
#define CONDITION_LIMIT 16

// Beyond this, or below its reciprocal, an inverse may have lost elements to underflow.
#define SAFE_MAGNITUDE BY_PRECISION(0x1p40f, 0x1p400)

// A step is much shorter than a load, so a work-item loads for this many at once.
#define STEPS_AHEAD 16

typedef Value Row[ITEM_COLS];

INLINE View diagonal_block(View a, long index) {
  a.offset = address(a, index * BLOCK_SIZE, index * BLOCK_SIZE);
  a.rows = a.cols = min(a.rows - index * BLOCK_SIZE, (long)BLOCK_SIZE);
  return a;
}

// Substitutes through the first `steps` unknowns. Each work-item brings its row of B and leaves with its
// row of X.
INLINE void substitute(global const Input* a_data, View a, bool skips_zeros, int steps, Row x,
                       local Row* solved) {
  const int i = get_local_id(0);
  const int direction = a.below == 0 ? -1 : 1;
  int pivot = a.below == 0 ? a.rows - 1 : 0;
  // The pivots that this row depends on lie between it and the edge of the band.
  const int reach = i < a.rows ? min(max(a.below, a.above), (long)BLOCK_SIZE) : -1;
  const int nearest = a.diagonal == DIAGONAL_UNIT ? 1 : 0;
  Value entries[STEPS_AHEAD];
  for (int step = 0; step < steps; ++step, pivot += direction) {
    if (step % STEPS_AHEAD == 0) {
      UNROLLED for (int u = 0; u < STEPS_AHEAD; ++u) {
        const int distance = direction * (i - pivot) - u;
        entries[u] = distance >= nearest && distance <= reach
                         ? dense_element(a_data, a, i, pivot + direction * u)
                         : ZERO;
      }
    }
    const Value entry = entries[step % STEPS_AHEAD];
    if (i == pivot) {
      const Value divisor = a.diagonal == DIAGONAL_REAL ? real_only(entry) : entry;
      FOR_COLS(s) {
        if (a.diagonal != DIAGONAL_UNIT && !(skips_zeros && is_zero(x[s]))) x[s] = divide(x[s], divisor);
        solved[pivot][s] = x[s];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int distance = direction * (i - pivot);
    if (distance > 0 && distance <= reach && !(a.skips_zeros && is_zero(entry))) {
      FOR_COLS(s) if (!(skips_zeros && is_zero(solved[pivot][s]))) x[s] -= multiply(entry, solved[pivot][s]);
    }
  }
}

// Without the branches of element(), so that loads can overlap.
INLINE Real magnitude_at(global const Input* a_data, View a, int i, int j) {
  const bool is_one = i == j && a.diagonal == DIAGONAL_UNIT;
  return magnitude(is_stored(a, i, j) && !is_one ? dense_element(a_data, a, i, j) : is_one ? ONE : ZERO);
}

KERNEL(BLOCK_SIZE) invert_blocks(global const Input* a_data, View whole, global Value* inverses) {
  local Row solved[BLOCK_SIZE];
  const long index = get_group_id(0) / (BLOCK_SIZE / ITEM_COLS);
  const int col = get_group_id(0) % (BLOCK_SIZE / ITEM_COLS) * ITEM_COLS;
  const View a = diagonal_block(whole, index);
  const int i = get_local_id(0);
  Row x;
  FOR_COLS(s) x[s] = i == col + s ? ONE : ZERO;
  substitute(a_data, a, false, a.rows, x, solved);
  FOR_COLS(s) inverses[(index * BLOCK_SIZE + col + s) * BLOCK_SIZE + i] = x[s];
}

// An inverse is trusted if |A| |A^-1| and |A^-1| |A| are both small, and nothing is near the ends of the
// range.
KERNEL(BLOCK_SIZE)
judge_inverses(global const Input* a_data, View whole, global const Value* inverses, global int* trusted) {
  local Real row_sums[BLOCK_SIZE];
  local Real inverse_row_sums[BLOCK_SIZE];
  local int sound;
  const View a = diagonal_block(whole, get_group_id(0));
  global const Value* inverse = inverses + get_group_id(0) * BLOCK_SIZE * BLOCK_SIZE;
  const int item = get_local_id(0);
  const int i = min(item, (int)a.rows - 1);
  Real sum = 0;
  Real inverse_sum = 0;
  _Pragma("unroll 8") for (int l = 0; l < a.rows; ++l) {
    sum += magnitude_at(a_data, a, i, l);
    inverse_sum += magnitude(inverse[l * BLOCK_SIZE + i]);
  }
  row_sums[item] = sum;
  inverse_row_sums[item] = inverse_sum;
  if (item == 0) sound = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  Real left = 0;
  Real right = 0;
  _Pragma("unroll 8") for (int l = 0; l < a.rows; ++l) {
    left += magnitude_at(a_data, a, i, l) * inverse_row_sums[l];
    right += magnitude(inverse[l * BLOCK_SIZE + i]) * row_sums[l];
  }
  if (!(left <= CONDITION_LIMIT && right <= CONDITION_LIMIT && sum <= SAFE_MAGNITUDE &&
        inverse_sum <= SAFE_MAGNITUDE)) {
    atomic_xchg(&sound, 0);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) trusted[get_group_id(0)] = sound;
}

// Reads this work-item's row of alpha B, and shares it with the work-group.
INLINE void read_rows(global const Input* b_data, View b, Factor alpha, Row x, local Row* shared) {
  const int i = get_local_id(0);
  FOR_COLS(s) {
    const long j = get_group_id(0) * ITEM_COLS + s;
    shared[i][s] = x[s] = i < b.rows && j < b.cols ? scale(alpha, dense_element(b_data, b, i, j)) : ZERO;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void write_rows(global Input* b_data, View b, Row x) {
  FOR_COLS(s) {
    const long j = get_group_id(0) * ITEM_COLS + s;
    if (get_local_id(0) < b.rows && j < b.cols) b_data[address(b, get_local_id(0), j)] = narrow(x[s]);
  }
}

// B = alpha A^-1 B: by inverse number `index` if there is one, it is trusted and the result is finite, and
// otherwise by substitution.
KERNEL(BLOCK_SIZE)
solve_block(global const Input* a_data, View a, global Input* b_data, View b, Factor alpha,
            global const Value* inverses, global const int* trusted, long index) {
  local Row shared[BLOCK_SIZE];
  local int inverse_serves;
  const int i = get_local_id(0);
  const bool try_inverse = index >= 0 && trusted[index];
  if (i == 0) inverse_serves = try_inverse;
  Row x;
  read_rows(b_data, b, alpha, x, shared);
  Row product;
  FOR_COLS(s) product[s] = ZERO;
  if (try_inverse && i < a.rows) {
    global const Value* inverse = inverses + index * BLOCK_SIZE * BLOCK_SIZE + i;
    _Pragma("unroll 8") for (int l = 0; l < a.rows; ++l) {
      FOR_COLS(s) product[s] += multiply(inverse[l * BLOCK_SIZE], shared[l][s]);
    }
    FOR_COLS(s) if (!is_finite(product[s])) atomic_xchg(&inverse_serves, 0);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool served = inverse_serves;
  FOR_COLS(s) x[s] = served ? product[s] : x[s];
  substitute(a_data, a, b.skips_zeros, served ? 0 : a.rows, x, shared);
  write_rows(b_data, b, x);
}

// B = alpha A B. The other triangle takes no part, so its zeros cannot meet an Inf.
KERNEL(BLOCK_SIZE)
multiply_block(global const Input* a_data, View a, global Input* b_data, View b, Factor alpha) {
  local Row shared[BLOCK_SIZE];
  const int i = min((int)get_local_id(0), (int)a.rows - 1);
  Row x;
  read_rows(b_data, b, alpha, x, shared);
  FOR_COLS(s) x[s] = ZERO;
  _Pragma("unroll 4") for (int l = 0; l < a.rows; ++l) {
    const Value entry = element(a_data, a, i, l);
    if (!is_stored(a, i, l) || is_skipped(a, i, l, entry)) continue;
    FOR_COLS(s) if (!(b.skips_zeros && is_zero(shared[l][s]))) x[s] += multiply(entry, shared[l][s]);
  }
  write_rows(b_data, b, x);
}
