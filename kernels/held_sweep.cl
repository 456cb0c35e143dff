// Reducing a whole matrix from both sides in one launch, without blocking. Each work-group has every
// so-manyth column of a copy, which stays in the cache, and holds all of the step's vectors.
//
// In a sweep, a work-group applies the last step to its columns, and multiplies them by the new reflector. It
// posts those products, and its part of the leading row. From everyone's letters, each then works out the
// next reflector for itself. So a reflector costs one exchange.
//
// The matrix has been scaled to about one.

#define COLS_AT_ONCE (ITEM_COLS / 2)
#define MOST_OWN_COLS 64  // As in core/lapack/two_sided.cpp.

typedef struct {
  global Value* data;
  int rows, cols;
} Copy;

// The last step leaves a column c less by older weights[c][0]^* + newer weights[c][1]^*.
typedef struct {
  Sums sums;
  Value weights[MOST_OWN_COLS][2];
  Value alpha, lead;
} Shared;

#define GROUPS ((uint)get_num_groups(0))
#define GROUP ((uint)get_group_id(0))

INLINE void share_weights(local Shared* shared, int cols, Vector of_older, Vector of_newer) {
  FOR_ROWS(i, 0, cols) {
    if (i % GROUPS == GROUP) {
      shared->weights[i / GROUPS][0] = conjugate(of_older[u]);
      shared->weights[i / GROUPS][1] = conjugate(of_newer[u]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Of the work-group's own columns from number `first` on. Their products go to `shares`.
INLINE void sweep_some(Copy m, int lead, int first, Vector older, Vector newer, Vector v,
                       local Shared* shared, int shares, Mail mail, int stamp) {
  Vector held[COLS_AT_ONCE];
  UNROLLED for (int c = 0; c < COLS_AT_ONCE; ++c) {
    const int col = (first + c) * GROUPS + GROUP;
    FOR_ROWS(i, lead, col < m.cols ? m.rows : 0) held[c][u] = m.data[col * m.rows + i];
  }
  UNROLLED for (int c = 0; c < COLS_AT_ONCE; ++c) {
    const int col = (first + c) * GROUPS + GROUP;
    local const Value* weights = shared->weights[min(first + c, MOST_OWN_COLS - 1)];
    Value product = ZERO, leading = ZERO;
    FOR_ROWS(i, lead, col < m.cols ? m.rows : 0) {
      const Value value = held[c][u] - multiply(older[u], weights[0]) - multiply(newer[u], weights[1]);
      m.data[col * m.rows + i] = value;
      product += multiply(conjugate(value), v[u]);
      leading = i == lead ? value : leading;
    }
    if (LANE == lead % GROUP_SIZE && col < m.cols) post(mail, stamp % 2 * 2, col, stamp, conjugate(leading));
    shared->sums.shares[shares + c][LANE] = product;
  }
}

// Over the rows from `lead` on, and the columns from `first_col` on. Gives `products` = M^H v, and the
// adjoint of the leading row. Every group posts something to the end, so none gets two steps ahead of
// another.
INLINE void sweep(Copy m, int lead, int first_col, Vector older, Vector newer, Vector v, local Shared* shared,
                  Mail mail, int stamp, Vector products, Vector leading) {
  const int begin = min(first_col, m.cols - (int)GROUPS);
  const int end = (m.cols + GROUPS - 1 - GROUP) / GROUPS;
  for (int first = (begin + GROUPS - 1 - GROUP) / GROUPS; first < end; first += ITEM_COLS) {
    const int count = min(end - first, ITEM_COLS);
    _Pragma("unroll 1") for (int done = 0; done < count; done += COLS_AT_ONCE)
        sweep_some(m, lead, first + done, older, newer, v, shared, done, mail, stamp);
    add_up(&shared->sums, count);
    FOR_OWN(c, count)
    post(mail, stamp % 2 * 2 + 1, (first + c) * GROUPS + GROUP, stamp, shared->sums.totals[c]);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  receive(mail, stamp % 2 * 2, stamp, begin, m.cols, leading);
  receive(mail, stamp % 2 * 2 + 1, stamp, begin, m.cols, products);
}

// Turns x into v from row `lead` on, and has the first work-group store it as column `col` of A. Returns tau.
INLINE Value make_reflector(Vector x, int lead, int col, global Value* a_data, View a,
                            global Value* steps_data, View steps, local Shared* shared) {
  const int rows = a.rows;
  Real squares = 0;
  FOR_ROWS(i, lead + 1, rows) squares += square_of(x[u]);
  FOR_ROWS(i, lead, lead + 1) shared->alpha = x[u];
  shared->sums.shares[0][LANE] = squares;
  add_up(&shared->sums, 1);
  const Reflector h = reflector_near_one(shared->alpha, real_part(shared->sums.totals[0]));
  FOR_ROWS(i, 0, rows) x[u] = i < lead ? ZERO : i == lead ? ONE : multiply(h.reciprocal, x[u]);
  FOR_ROWS(i, lead + 1, GROUP == 0 ? rows : 0) AT(a, i, col) = as_viewed(a, x[u]);
  if (item_index() == 0) AT(steps, col, TAU) = h.tau, AT(steps, col, BETA) = h.beta * ONE;
  return h.tau;
}
