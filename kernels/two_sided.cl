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
// For a Hessenberg form, a step on the adjoint follows, whose reflector `is_given` in Q's last column.
//
// The matrix has been scaled to about one, so no square overflows, and one that underflows is negligible.

#define PARTS (GROUP_SIZE / PANEL_DEPTH)

// The columns of `steps`, which has a row for each.
#define TAU 0
#define BETA 1
#define DIAGONAL 2
#define ALPHA 3

// Each work-group has a column of `offers`: its share of P^H x, of x^H x after that, and of gamma last.
#define GAMMA PANEL_DEPTH

#define STEP_PARAMETERS                                                                                \
  global Value *a_data, View a, global Value *p_data, View p, global Value *q_data, View q,            \
      global Value *offers_data, View offers, global Value *steps_data, View steps, int col, int lead, \
      int depth, int is_given

INLINE Value sum_of_group(local Value* shared, Value own) {
  return sum_across(shared, sum_across(shared, own, FAN, GROUP_SIZE), 1, FAN);
}

KERNEL(GROUP_SIZE) prepare(STEP_PARAMETERS) {
  local Value shared[GROUP_SIZE];
  const int item = get_local_id(0);
  const int first = get_group_id(0) * ROW_LANES;
  const int i = first + item % ROW_LANES;
  const int lane = item / ROW_LANES;
  const bool is_active = i >= (a.mirror ? col : lead) && i < a.rows;

  const int gammas = a.mirror && depth > 0 ? get_num_groups(0) : 0;
  Value gamma = ZERO;
  for (int group = item; group < gammas; group += GROUP_SIZE) gamma += AT(offers, GAMMA, group);
  gamma = sum_of_group(shared, gamma);
  if (gammas > 0 && is_active && lane == 0)
    AT(p, i, depth - 1) = AT(q, i, depth - 2) + real_part(gamma) * AT(q, i, depth - 1);
  barrier(CLK_GLOBAL_MEM_FENCE);

  Value change = ZERO;
  _Pragma("unroll 8") for (int c = lane; c < (is_active && !is_given ? depth : 0); c += COL_LANES) {
    change += multiply(AT(p, i, c), conjugate(AT(q, col, c)));
  }
  change = sum_across(shared, change, ROW_LANES, GROUP_SIZE);
  if (lane == 0 && i < a.rows) {
    const Value value = !is_active ? ZERO
                        : is_given ? AT(q, i, depth - 1)
                                   : element(a_data, a, i, col) - change;
    AT(p, i, depth) = i > lead ? value : ZERO;
    if (i == lead) AT(steps, col, ALPHA) = value;
    if (i == col) AT(steps, col, DIAGONAL) = value;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  const int c = item % PANEL_DEPTH;
  const int begin = first + item / PANEL_DEPTH * (ROW_LANES / PARTS);
  const int end = c <= depth ? min(begin + ROW_LANES / PARTS, (int)a.rows) : 0;
  Value sum = ZERO;
  _Pragma("unroll 8") for (int row = max(begin, lead + 1); row < end; ++row) {
    sum += multiply(conjugate(AT(p, row, c)), AT(p, row, depth));
  }
  sum = sum_across(shared, sum, PANEL_DEPTH, GROUP_SIZE);
  if (item < PANEL_DEPTH) AT(offers, c, get_group_id(0)) = sum;
}

// H^H (alpha, x) = (beta, 0), where v is 1 and then `reciprocal` times x.
typedef struct {
  Value tau, reciprocal;
  Real beta;
} Reflector;

INLINE Reflector reflector_for(Value alpha, Real squares) {
  squares += imaginary_part(alpha) * imaginary_part(alpha);
  if (squares < LEAST_NORMAL / EPSILON) return (Reflector){ZERO, ZERO, real_part(alpha)};
  const Real beta = -copysign(sqrt(real_part(alpha) * real_part(alpha) + squares), real_part(alpha));
  return (Reflector){(beta * ONE - alpha) / beta, divide(ONE, alpha - beta * ONE), beta};
}

// There is a work-group for each ROW_LANES rows or columns, whichever are more.
KERNEL(GROUP_SIZE) finish(STEP_PARAMETERS, global const Value* partials, int slices) {
  local Value shared[GROUP_SIZE];
  local Value products[PANEL_DEPTH];
  const int item = get_local_id(0);
  const int i = get_group_id(0) * ROW_LANES + item % ROW_LANES;
  const int lane = item / ROW_LANES;

  Value offered = ZERO;
  _Pragma("unroll 8") for (int group = item / PANEL_DEPTH; group * ROW_LANES < a.rows; group += PARTS) {
    offered += AT(offers, item % PANEL_DEPTH, group);
  }
  offered = sum_across(shared, offered, PANEL_DEPTH, GROUP_SIZE);
  if (item == depth) products[item] = offered;
  barrier(CLK_LOCAL_MEM_FENCE);
  Reflector h = reflector_for(AT(steps, col, ALPHA), real_part(products[depth]));
  if (is_given) h.tau = AT(steps, col, TAU), h.reciprocal = ONE;
  if (item < depth) products[item] = conjugate(AT(p, lead, item)) + multiply(h.reciprocal, offered);
  if (item_index() == 0 && !is_given) AT(steps, col, TAU) = h.tau, AT(steps, col, BETA) = h.beta * ONE;
  barrier(CLK_LOCAL_MEM_FENCE);

  const bool is_active = i > col && i < a.cols;
  Value sum = ZERO;
  _Pragma("unroll 8") for (int slice = lane; slice < (is_active ? slices : 0); slice += COL_LANES) {
    sum += partials[slice * a.cols + i];
  }
  sum = multiply(h.reciprocal, sum);
  _Pragma("unroll 8") for (int c = lane; c < (is_active ? depth : 0); c += COL_LANES) {
    sum -= multiply(AT(q, i, c), products[c]);
  }
  sum = sum_across(shared, sum, ROW_LANES, GROUP_SIZE);

  Value y = ZERO;
  Value share = ZERO;  // Of gamma. Intel's runtime for CPUs loses it if it is negated outside the branch.
  if (lane == 0 && i < a.cols) {
    if (is_active) y = multiply(h.tau, conjugate(element(a_data, a, lead, i)) + sum);
    AT(q, i, depth) = y;
  }
  if (lane == 0 && i < a.rows) {
    const Value v = i == lead ? ONE : multiply(h.reciprocal, AT(p, i, depth));
    AT(p, i, depth) = v;
    if (i > lead && !is_given) AT(a, i, col) = as_viewed(a, v);
    if (a.mirror) AT(q, i, depth + 1) = v;
    share = -multiply(conjugate(multiply(h.tau, v)), y);
  }
  const Value gamma = sum_of_group(shared, share);
  if (item == 0) AT(offers, GAMMA, get_group_id(0)) = gamma;
}
