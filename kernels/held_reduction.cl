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

// The columns of `steps`, as in two_sided.cl.
#define TAU 0
#define BETA 1
#define DIAGONAL 2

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

// H^H A H is A - v w^H - w v^H, for w = p + weight v and p = tau A v. The first step has no reflector yet.
KERNEL(GROUP_SIZE)
tridiagonalise(global Value* a_data, View a, global Value* steps_data, View steps, global Value* copy,
               MAIL_PARAMETERS) {
  local Shared shared;
  const Mail mail = THE_MAIL;
  const int n = a.rows;
  Vector older, w, v, x;
  Value tau = ZERO;
  FOR_ROWS(i, 0, n) older[u] = w[u] = v[u] = x[u] = ZERO;
  for (int j = 0; j < n; ++j) {
    share_weights(&shared, n, w, older);
    sweep((Copy){copy, n, n}, j, j, older, w, v, &shared, mail, j + 1, w, x);
    Value share = ZERO;
    FOR_ROWS(i, j, n) {
      w[u] = multiply(tau, w[u]);
      share += multiply(conjugate(v[u]), w[u]);
      if (i == j) shared.lead = w[u];
    }
    shared.sums.shares[0][LANE] = share;
    add_up(&shared.sums, 1);
    const Real weight = -real_part(multiply(conjugate(tau), shared.sums.totals[0])) / 2;
    FOR_ROWS(i, 0, n) {
      w[u] = i < j ? ZERO : w[u] + weight * v[u];
      older[u] = v[u];
      v[u] = x[u] - multiply(v[u], conjugate(shared.lead + weight * ONE)) - w[u];
      if (i == j && GROUP == 0) AT(steps, j, DIAGONAL) = v[u];
    }
    tau = make_reflector(v, min(j + 1, n - 1), j, a_data, a, steps_data, steps, &shared);
  }
}

// There is a copy of A and one of its adjoint, and the steps take turns with them. H^H M is M - v y^H, for
// y = tau M^H v. Its leading row gives the reflector for the other copy. The first step has none yet.
KERNEL(GROUP_SIZE)
bidiagonalise(global Value* a_data, View a, global Value* adjoint_data, View adjoint, global Value* left_data,
              View left, global Value* right_data, View right, global Value* copy, global Value* adjoint_copy,
              MAIL_PARAMETERS) {
  local Shared shared;
  const Mail mail = THE_MAIL;
  Vector older, y, v, other_y, other_v, x;
  Value tau = ZERO;
  FOR_ROWS(i, 0, a.rows) older[u] = y[u] = v[u] = other_y[u] = other_v[u] = x[u] = ZERO;
  for (int step = 0; step < 2 * a.cols - 1; ++step) {
    const bool is_left = step % 2 == 0;  // The reflector that it makes.
    const View made = is_left ? a : adjoint;
    const Copy m = {is_left ? adjoint_copy : copy, made.cols, made.rows};
    const int first_col = (step + 1) / 2;
    share_weights(&shared, m.cols, other_y, other_v);
    sweep(m, step / 2, first_col, older, y, v, &shared, mail, step + 1, other_y, x);
    FOR_ROWS(i, 0, a.rows) {
      const Value product = i < first_col || i >= m.cols ? ZERO : multiply(tau, other_y[u]);
      older[u] = other_v[u];
      other_v[u] = v[u];
      other_y[u] = y[u];
      y[u] = product;
      v[u] = x[u] - product;
    }
    tau = make_reflector(v, first_col, step / 2, a_data, made, is_left ? left_data : right_data,
                         is_left ? left : right, &shared);
  }
}
