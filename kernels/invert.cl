// The diagonal blocks of a triangular matrix: inverting them, and multiplying and solving by them.
//
// A work-group has a work-item for each of the BLOCK_SIZE rows, and takes ITEM_COLS columns of the
// right-hand side. An inverse is a dense column-major block.

#define FOR_COLS(s) UNROLLED for (int s = 0; s < ITEM_COLS; ++s)

// Multiplying by an inverse can multiply the error of substitution by the condition number.
#define CONDITION_LIMIT 16

// Beyond this, or below its reciprocal, an inverse may have lost elements to underflow.
#define SAFE_MAGNITUDE BY_PRECISION(0x1p40f, 0x1p400)

// A barrier takes far longer than an unknown does, so this many are solved between two.
#define STRIP 8
#define FOR_STRIP(u) UNROLLED for (int u = 0; u < STRIP; ++u)

typedef Value Row[ITEM_COLS];
typedef Value Strip[STRIP];

INLINE View diagonal_block(View a, long index) {
  a.offset = address(a, index * BLOCK_SIZE, index * BLOCK_SIZE);
  a.rows = a.cols = min(a.rows - index * BLOCK_SIZE, (long)BLOCK_SIZE);
  return a;
}

// How far from the diagonal a row has elements.
INLINE int reach_of(View a) { return min(max(a.below, a.above), (long)BLOCK_SIZE); }

// The step at which row i is solved, and likewise the row of a step. Rows beyond the block come last.
INLINE int step_of(View a, int i) { return a.below == 0 && i < a.rows ? a.rows - 1 - i : i; }

// What multiplies the unknowns of the steps from `first` on, in row i.
INLINE void load_strip(global const Input* a_data, View a, int i, int first, Strip entries) {
  const int nearest = a.diagonal == DIAGONAL_UNIT ? 1 : 0;
  FOR_STRIP(u) {
    const int distance = step_of(a, i) - first - u;
    const bool is_needed = i < a.rows && distance >= nearest && distance <= reach_of(a);
    entries[u] = is_needed ? dense_element(a_data, a, i, step_of(a, first + u)) : ONE;
  }
}

INLINE Value eliminated(View a, bool skips_zeros, int distance, Value x, Value entry, Value known) {
  const bool is_left_out =
      (distance > reach_of(a)) | (a.skips_zeros & is_zero(entry)) | (skips_zeros & is_zero(known));
  return is_left_out ? x : x - multiply(entry, known);
}

// One work-item solves column s of a strip, by the strip's own corner of the triangle.
INLINE void solve_strip(View a, bool skips_zeros, local const Strip* corner, local Row* rows, int s) {
  Strip x;
  FOR_STRIP(r) {
    x[r] = rows[r][s];
    FOR_STRIP(u) if (u < r) x[r] = eliminated(a, skips_zeros, r - u, x[r], corner[r][u], x[u]);
    if (a.diagonal != DIAGONAL_UNIT && !(skips_zeros && is_zero(x[r])))
      x[r] = divide(x[r], a.diagonal == DIAGONAL_REAL ? real_only(corner[r][r]) : corner[r][r]);
  }
  FOR_STRIP(r) rows[r][s] = x[r];
}

// Substitutes through the first `steps` unknowns of `cols` columns. Each work-item brings its row of B and
// leaves with its row of X.
INLINE void substitute(global const Input* a_data, View a, bool skips_zeros, int steps, int cols, Row x,
                       local Row* solved, local Strip* corner) {
  const int i = get_local_id(0);
  const int step = step_of(a, i);
  Strip next;
  if (steps > 0) load_strip(a_data, a, i, 0, next);
  for (int first = 0; first < steps; first += STRIP) {
    Strip entries;
    FOR_STRIP(u) entries[u] = next[u];
    load_strip(a_data, a, i, first + STRIP, next);
    const int distance = step - first;
    if (distance >= 0 && distance < STRIP) {
      FOR_STRIP(u) corner[distance][u] = entries[u];
      FOR_COLS(s) solved[step][s] = x[s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < cols) solve_strip(a, skips_zeros, corner, solved + first, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (distance >= STRIP) {
      FOR_STRIP(u) {
        FOR_COLS(s) x[s] = eliminated(a, skips_zeros, distance - u, x[s], entries[u], solved[first + u][s]);
      }
    }
  }
  if (step < steps) FOR_COLS(s) x[s] = solved[step][s];
}

// Without the branches of element(), so that loads can overlap.
INLINE Real magnitude_at(global const Input* a_data, View a, int i, int j) {
  const bool is_one = i == j && a.diagonal == DIAGONAL_UNIT;
  return magnitude(is_stored(a, i, j) && !is_one ? dense_element(a_data, a, i, j) : is_one ? ONE : ZERO);
}

KERNEL(BLOCK_SIZE) invert_blocks(global const Input* a_data, View whole, global Value* inverses) {
  local Row solved[BLOCK_SIZE];
  local Strip corner[STRIP];
  const long index = get_group_id(0) / (BLOCK_SIZE / ITEM_COLS);
  const int col = get_group_id(0) % (BLOCK_SIZE / ITEM_COLS) * ITEM_COLS;
  const View a = diagonal_block(whole, index);
  const int i = get_local_id(0);
  Row x;
  FOR_COLS(s) x[s] = i == col + s ? ONE : ZERO;
  substitute(a_data, a, false, a.rows, ITEM_COLS, x, solved, corner);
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
  local Strip corner[STRIP];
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
  const int cols = min(b.cols - (long)get_group_id(0) * ITEM_COLS, (long)ITEM_COLS);
  substitute(a_data, a, b.skips_zeros, served ? 0 : a.rows, cols, x, shared, corner);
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
