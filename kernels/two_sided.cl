// One step of reducing a matrix from both sides, by H = I - tau v v^H. Earlier steps of the panel have not
// touched A: the matrix as it stands is A - P Q^H, over the first `depth` columns of P and Q.
//
// `prepare` brings column `col` up to date. Its element in row `lead` is alpha, and those below are x, which
// waits in P's next column. The host then has A^H x computed in slices. As v = e + x / (alpha - beta), that
// gives `finish` all it needs for v and for y = tau (A - P Q^H)^H v, which join P and Q.
//
// A Hermitian matrix is reflected from the right as well. That adds y + gamma v to P and v to Q, with
// gamma = -conj(tau) v^H y, which takes until the next `prepare` to sum.
//
// For a Hessenberg form, a step on the adjoint follows, whose reflector `is_given` in Q's last column. It
// also acts on the columns up to `col`, which are finished rows of the form.
//
// The matrix has been scaled to about one.

#define PARTS (GROUP_SIZE / PANEL_DEPTH)

// Runs over the columns of a panel that a work-item takes, of which this is its u-th.
#define DEPTH_SHARE (PANEL_DEPTH / COL_LANES)
#define FOR_DEPTH_SHARE(c) \
  UNROLLED for (int u = 0, c = get_local_id(0) / ROW_LANES; u < DEPTH_SHARE; ++u, c += COL_LANES)

// Each work-group has a column of `offers`: its share of P^H x, of x^H x after that, and of gamma last.
#define GAMMA PANEL_DEPTH

#define STEP_PARAMETERS                                                                                \
  global Value *a_data, View a, global Value *p_data, View p, global Value *q_data, View q,            \
      global Value *offers_data, View offers, global Value *steps_data, View steps, int col, int lead, \
      int depth, int is_given

INLINE Value sum_of_group(local Value* shared, Value own) {
  return sum_across(shared, sum_across(shared, own, FAN, GROUP_SIZE), 1, FAN);
}

// The time of these kernels is that of waiting for memory. So each begins its loads as early as it can, and
// many at once.
#define LOADS_AT_ONCE 16

// Of every `step`-th of `count` values, from `first`.
INLINE Value sum_of_some(global const Value* values, long stride, int first, int step, int count) {
  Value sum = ZERO;
  for (; first < count; first += LOADS_AT_ONCE * step) {
    Value loaded[LOADS_AT_ONCE];
    UNROLLED for (int u = 0; u < LOADS_AT_ONCE; ++u) {
      loaded[u] = first + u * step < count ? values[(first + u * step) * stride] : ZERO;
    }
    UNROLLED for (int u = 0; u < LOADS_AT_ONCE; ++u) sum += loaded[u];
  }
  return sum;
}

KERNEL(GROUP_SIZE) prepare(STEP_PARAMETERS) {
  local Value shared[GROUP_SIZE];
  const int item = get_local_id(0);
  const int first = get_group_id(0) * ROW_LANES;
  const int i = first + item % ROW_LANES;
  const bool is_active = i >= (a.mirror ? col : lead) && i < a.rows;
  const bool leads_row = is_active && item < ROW_LANES;
  const bool awaits_gamma = a.mirror && depth > 0;  // P's last column does.

  Value value = ZERO, y = ZERO, v = ZERO, v_of_col = ZERO;
  if (leads_row) value = is_given ? AT(q, i, depth - 1) : element(a_data, a, i, col);
  if (leads_row && awaits_gamma)
    y = AT(q, i, depth - 2), v = AT(q, i, depth - 1), v_of_col = AT(q, col, depth - 1);
  const int settled = is_active && !is_given ? depth - awaits_gamma : 0;
  Value of_p[DEPTH_SHARE], of_q[DEPTH_SHARE];
  FOR_DEPTH_SHARE(c) {
    of_p[u] = c < settled ? AT(p, i, c) : ZERO;
    of_q[u] = c < settled ? AT(q, col, c) : ZERO;
  }
  Value gamma = ZERO;
  for (int group = item; group < (awaits_gamma ? get_num_groups(0) : 0); group += GROUP_SIZE)
    gamma += AT(offers, GAMMA, group);
  Value change = ZERO;
  FOR_DEPTH_SHARE(c) change += multiply(of_p[u], conjugate(of_q[u]));
  gamma = sum_of_group(shared, gamma);
  change = sum_across(shared, change, ROW_LANES, GROUP_SIZE);

  if (leads_row && awaits_gamma) {
    const Value last = y + real_part(gamma) * v;
    AT(p, i, depth - 1) = last;
    change += multiply(last, conjugate(v_of_col));
  }
  if (item < ROW_LANES && i < a.rows) {
    value -= change;
    AT(p, i, depth) = i > lead ? value : ZERO;
    if (i == lead) AT(steps, col, ALPHA) = value;
    if (i == col) AT(steps, col, DIAGONAL) = value;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  const int c = item / PARTS;
  Value of_column[ROW_LANES / PARTS], of_x[ROW_LANES / PARTS];
  UNROLLED for (int u = 0; u < ROW_LANES / PARTS; ++u) {
    const int row = first + item % PARTS + u * PARTS;
    const bool counts = c <= depth && row > lead && row < a.rows;
    of_column[u] = counts ? AT(p, row, c) : ZERO;
    of_x[u] = counts ? AT(p, row, depth) : ZERO;
  }
  Value sum = ZERO;
  UNROLLED for (int u = 0; u < ROW_LANES / PARTS; ++u) sum += multiply(conjugate(of_column[u]), of_x[u]);
  sum = sum_of_places(shared, c + item % PARTS * PANEL_DEPTH, sum, PANEL_DEPTH, GROUP_SIZE);
  if (item < PANEL_DEPTH) AT(offers, item, get_group_id(0)) = sum;
}

// There is a work-group for each ROW_LANES rows or columns, whichever are more.
KERNEL(GROUP_SIZE) finish(STEP_PARAMETERS, global const Value* partials, int slices) {
  local Value shared[GROUP_SIZE];
  local Value products[PANEL_DEPTH];
  const int item = get_local_id(0);
  const int i = get_group_id(0) * ROW_LANES + item % ROW_LANES;
  const int lane = item / ROW_LANES;
  const bool is_active = (i > col || is_given) && i < a.cols;

  const Value alpha = AT(steps, col, ALPHA);
  const Value given_tau = is_given ? AT(steps, col, TAU) : ZERO;
  const Value p_of_lead = item < depth ? AT(p, lead, item) : ZERO;
  const Value a_of_lead = lane == 0 && is_active ? element(a_data, a, lead, i) : ZERO;
  const Value x = lane == 0 && i < a.rows ? AT(p, i, depth) : ZERO;
  Value of_q[DEPTH_SHARE];
  FOR_DEPTH_SHARE(c) of_q[u] = is_active && c < depth ? AT(q, i, c) : ZERO;
  Value sum = sum_of_some(partials + i, a.cols, lane, COL_LANES, is_active ? slices : 0);
  Value offered = sum_of_some(&AT(offers, item % PANEL_DEPTH, 0), offers.col_stride, item / PANEL_DEPTH,
                              PARTS, item % PANEL_DEPTH <= depth ? (a.rows + ROW_LANES - 1) / ROW_LANES : 0);

  offered = sum_across(shared, offered, PANEL_DEPTH, GROUP_SIZE);
  if (item == depth) products[item] = offered;
  barrier(CLK_LOCAL_MEM_FENCE);
  Reflector h = reflector_near_one(alpha, real_part(products[depth]));
  if (is_given) h.tau = given_tau, h.reciprocal = ONE;
  if (item < depth) products[item] = conjugate(p_of_lead) + multiply(h.reciprocal, offered);
  if (item_index() == 0 && !is_given) AT(steps, col, TAU) = h.tau, AT(steps, col, BETA) = h.beta * ONE;
  barrier(CLK_LOCAL_MEM_FENCE);

  sum = multiply(h.reciprocal, sum);
  FOR_DEPTH_SHARE(c) sum -= c < depth ? multiply(of_q[u], products[c]) : ZERO;
  sum = sum_across(shared, sum, ROW_LANES, GROUP_SIZE);

  Value y = ZERO;
  Value share = ZERO;  // Of gamma. Intel's runtime for CPUs loses it if it is negated outside the branch.
  if (lane == 0 && i < a.cols) {
    if (is_active) y = multiply(h.tau, conjugate(a_of_lead) + sum);
    AT(q, i, depth) = y;
  }
  if (lane == 0 && i < a.rows) {
    const Value v = i == lead ? ONE : multiply(h.reciprocal, x);
    AT(p, i, depth) = v;
    if (i > lead && !is_given) AT(a, i, col) = as_viewed(a, v);
    if (a.mirror) AT(q, i, depth + 1) = v;
    share = -multiply(conjugate(multiply(h.tau, v)), y);
  }
  const Value gamma = sum_of_group(shared, share);
  if (item == 0) AT(offers, GAMMA, get_group_id(0)) = gamma;
}
