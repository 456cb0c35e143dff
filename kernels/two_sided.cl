// What the steps share that reduce a matrix from both sides, each by H = I - tau v v^H. Earlier steps of the
// panel have not touched A: the matrix as it stands is M = A - P Q^H, over the first `depth` columns of P and
// Q.
//
// Of column `col` of M, the element in row `lead` is alpha, and those below are x. The last step has left x,
// and each of its work-groups has offered its share of P^H x. As v = e + x / (alpha - beta), only A^H x is
// then missing for v and y = tau M^H v, which join P and Q. Those give the leading row of H^H M, and that is
// the next step's column, since the steps take turns with M and its adjoint.
//
// The matrix has been scaled to about one.

// As in core/lapack/two_sided.cpp. For a Hessenberg form, each step on the adjoint is given the reflector of
// the one before, and also acts on the columns up to `col`, which are finished rows of the form.
#define TRIDIAGONAL 0
#define BIDIAGONAL 1
#define HESSENBERG 2

typedef struct {
  int col, lead, depth;
  int turn;  // Of the two columns of `xs`, and of the two sets of offers.
  bool is_given;
} Step;

INLINE Step step_at(int form, int number) {
  if (form == TRIDIAGONAL) return (Step){number, number + 1, 2 * number, number % 2};
  const int lead = form == BIDIAGONAL ? (number + 1) / 2 : number / 2 + 1;
  return (Step){number / 2, lead, number, number % 2, form == HESSENBERG && number % 2 == 1};
}

// A work-group has `width` columns of M, one for each of its first work-items.
#define STEP_PARAMETERS                                                                                 \
  global Value *a_data, View a, global Value *p_data, View p, global Value *q_data, View q,             \
      global Value *xs_data, View xs, global Value *offers_data, View offers, global Value *steps_data, \
      View steps, int form, int number, int offering_groups, int width
#define STEP_ARGUMENTS                                                                                \
  a_data, a, p_data, p, q_data, q, xs_data, xs, offers_data, offers, steps_data, steps, form, number, \
      offering_groups, width
#define OWN_INDEX ((int)get_group_id(0) * width + (int)get_local_id(0) % ROW_LANES)
#define IS_OWN(end) (get_local_id(0) % ROW_LANES < width && OWN_INDEX < (end))

// All but A are narrow tables, whose indices fit 32 bits.
#define IN(view, i, j) (view##_data + view.offset)[(int)(i) + (int)(j) * (int)view.col_stride]

// An offer has a share of x^H x after those of P^H x. The first also has alpha.
#define OFFER(step, c, group) IN(offers, c, 2 * (group) + (step).turn)
#define ALPHA_OF(step) OFFER(step, PANEL_DEPTH, 0)
#define PARTS (GROUP_SIZE / PANEL_DEPTH)

// Runs over the columns of a panel that a work-item takes, of which this is its u-th.
#define DEPTH_SHARE (PANEL_DEPTH / COL_LANES)
#define FOR_DEPTH_SHARE(c) \
  UNROLLED for (int u = 0, c = (int)get_local_id(0) / ROW_LANES; u < DEPTH_SHARE; ++u, c += COL_LANES)

#define SUM_LANES 16

typedef struct {
  Value shares[GROUP_SIZE];
  Value parts[SUM_LANES];
  Value leads[PANEL_DEPTH];     // The adjoint of P's leading row.
  Value products[PANEL_DEPTH];  // P^H x.
  Value next_x[ROW_LANES];
} Shared;

INLINE Value sum_of_group(local Shared* shared, Value own, bool is_wanted) {
  const int item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  shared->shares[item] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < SUM_LANES)
    shared->parts[item] = sum_of(shared->shares + item, SUM_LANES, GROUP_SIZE / SUM_LANES);
  barrier(CLK_LOCAL_MEM_FENCE);
  return is_wanted ? sum_of(shared->parts, 1, SUM_LANES) : ZERO;
}

#define LOADS_AT_ONCE 16

// Of every `step`-th of `count` values, from `first`.
INLINE Value sum_of_some(global const Value* values, int stride, int first, int step, int count) {
  Value sum = ZERO;
  _Pragma("unroll 1") for (; first < count; first += LOADS_AT_ONCE * step) {
    Value loaded[LOADS_AT_ONCE];
    UNROLLED for (int u = 0; u < LOADS_AT_ONCE; ++u) {
      loaded[u] = u * step < count - first ? values[first * stride + u * (step * stride)] : ZERO;
    }
    UNROLLED for (int u = 0; u < LOADS_AT_ONCE; u += 2) sum += loaded[u] + loaded[u + 1];
  }
  return sum;
}

// The reflector, and a work-item's own elements of the vectors.
typedef struct {
  Value tau, reciprocal;
  Value v;
  Value row;      // Of the adjoint of M's leading row.
  Value product;  // Of M^H x, as far as A^H x is known.
} Elements;

INLINE Value element_of_v(Step step, Value reciprocal, int i, Value x) {
  return i == step.lead ? ONE : multiply(reciprocal, x);
}

INLINE Value element_of_y(Elements own) {
  return multiply(own.tau, own.row + multiply(own.reciprocal, own.product));
}

INLINE Value element_of_next_column(Step next, Elements own) {
  return next.is_given ? own.v : own.row - element_of_y(own);
}

// Finds the reflector, and stores v. A^H x is the sum of `slices` columns.
INLINE Elements begin_step(STEP_PARAMETERS, global const Value* partials, int slices, local Shared* shared) {
  const Step step = step_at(form, number);
  const int item = get_local_id(0);
  const int i = OWN_INDEX;
  const bool is_active = IS_OWN(a.cols) && (i > step.col || step.is_given);

  const Value alpha = ALPHA_OF(step);
  const Value given_tau = step.is_given ? IN(steps, step.col, TAU) : ZERO;
  const Value p_of_lead = item < step.depth ? IN(p, step.lead, item) : ZERO;
  const Value a_of_lead = item < ROW_LANES && is_active ? element(a_data, a, step.lead, i) : ZERO;
  const Value x = IS_OWN(a.rows) ? IN(xs, i, step.turn) : ZERO;
  const int depth = is_active ? step.depth : 0;
  Value of_q[DEPTH_SHARE];
  FOR_DEPTH_SHARE(c) of_q[u] = c < depth ? IN(q, i, c) : ZERO;
  Value product = sum_of_some(partials + i, a.cols, item / ROW_LANES, COL_LANES, is_active ? slices : 0);
  Value offered = sum_of_some(&OFFER(step, item % PANEL_DEPTH, 0), 2 * offers.col_stride, item / PANEL_DEPTH,
                              PARTS, item % PANEL_DEPTH <= step.depth ? offering_groups : 0);

  offered = sum_across(shared->shares, offered, PANEL_DEPTH, GROUP_SIZE);
  if (item < PANEL_DEPTH) shared->products[item] = offered, shared->leads[item] = conjugate(p_of_lead);
  barrier(CLK_LOCAL_MEM_FENCE);
  Reflector h = reflector_near_one(alpha, real_part(shared->products[step.depth]));
  if (step.is_given) h.tau = given_tau, h.reciprocal = ONE;
  if (item_index() == 0 && !step.is_given)
    IN(steps, step.col, TAU) = h.tau, IN(steps, step.col, BETA) = h.beta * ONE;
  _Pragma("unroll 1") for (int k = item_index(); k < a.rows; k += get_num_groups(0) * GROUP_SIZE) {
    const Value v = element_of_v(step, h.reciprocal, k, IN(xs, k, step.turn));
    IN(p, k, step.depth) = v;
    if (k > step.lead && !step.is_given) AT(a, k, step.col) = as_viewed(a, v);
  }

  Value row = conjugate(a_of_lead);
  FOR_DEPTH_SHARE(c) {
    row -= multiply(of_q[u], shared->leads[c]);
    product -= multiply(of_q[u], shared->products[c]);
  }
  row = sum_across(shared->shares, row, ROW_LANES, GROUP_SIZE);
  product = sum_across(shared->shares, product, ROW_LANES, GROUP_SIZE);
  return (Elements){h.tau, h.reciprocal, element_of_v(step, h.reciprocal, i, x), row, product};
}

// Leaves all that the `next` step needs, for which Q is P. `value` is the own element of its column.
INLINE void hand_over(STEP_PARAMETERS, Step next, Value value, local Shared* shared) {
  const int item = get_local_id(0);
  const int i = OWN_INDEX;
  const bool has_an_element = item < ROW_LANES && IS_OWN(q.rows);
  const Value x = has_an_element && i > next.lead ? value : ZERO;
  if (item < ROW_LANES) shared->next_x[item] = x;
  if (has_an_element) {
    IN(xs, i, next.turn) = x;
    if (i == next.lead) ALPHA_OF(next) = value;
    if (i == next.col && form == TRIDIAGONAL) IN(steps, i, DIAGONAL) = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const int c = item / PARTS;
  const int first = get_group_id(0) * width + item % PARTS;
  const int count = c < next.depth ? min(width - item % PARTS, (int)q.rows - first) : 0;
  global const Value* column = &IN(q, first, c);
  Value of_q[ROW_LANES / PARTS];
  UNROLLED for (int u = 0; u < ROW_LANES / PARTS; ++u) of_q[u] = u * PARTS < count ? column[u * PARTS] : ZERO;
  Value sum = ZERO;
  UNROLLED for (int u = 0; u < ROW_LANES / PARTS; ++u) {
    const Value of_x = (shared->next_x + item % PARTS)[u * PARTS];
    sum += multiply(conjugate(c == next.depth ? of_x : of_q[u]), of_x);
  }
  sum = sum_of_places(shared->shares, c + item % PARTS * PANEL_DEPTH, sum, PANEL_DEPTH, GROUP_SIZE);
  if (item < PANEL_DEPTH) OFFER(next, item, get_group_id(0)) = sum;
}

INLINE void end_step(STEP_PARAMETERS, Elements own, local Shared* shared) {
  const Step next = step_at(form, number + 1);
  if (get_local_id(0) < ROW_LANES && IS_OWN(a.cols)) IN(q, OWN_INDEX, number) = element_of_y(own);
  hand_over(STEP_ARGUMENTS, next, element_of_next_column(next, own), shared);
}
