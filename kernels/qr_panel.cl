// Householder QR. With x the part of a column below the diagonal, a work-group offers its share of x^H x and
// of x^H a for the later columns a. It first divides x by a power of two, whose exponent it offers too. That
// brings the norm of x just below one, so no square underflows, and no sum of products exceeds the norm of a.

#define PARTS (GROUP_SIZE / PANEL_COLS)
#define OFFERS_AT_ONCE 8

typedef struct {
  Value sums[PANEL_COLS][ROW_LANES + 1];
  int exponents[PARTS];
  int largest;
} Shared;

typedef struct {
  Value sum;
  int exponent;
} Scaled;

// `power` is how often the sums have been divided by their scale.
INLINE Scaled add_scaled(Scaled a, Scaled b, int power) {
  const bool second = b.exponent > a.exponent;
  const Value smaller = shifted(second ? a.sum : b.sum, -power * (int)abs(a.exponent - b.exponent));
  return (Scaled){(second ? b.sum : a.sum) + smaller, max(a.exponent, b.exponent)};
}

// The norm of a column is below 2 to this, if no part of an element reaches 2.
INLINE int headroom(Panel panel) { return (33 - clz(panel.rows)) / 2 + 1 + COMPLEX; }

// `exponent` is the largest that this work-item has seen in x. `shared->largest` must have been reset.
INLINE void offer_sums(Panel panel, int step, int exponent, local Shared* shared) {
  const int item = get_local_id(0);
  if (exponent > NO_EXPONENT) atomic_max(&shared->largest, exponent);
  barrier(BOTH_FENCES);
  exponent = shared->largest + headroom(panel);
  for (int first = 0; first < panel.group_rows; first += SUM_RUN * ROW_LANES) {
    const int end = min(first + SUM_RUN * ROW_LANES, panel.group_rows);
    Value sums[ITEM_COLS];
    FOR_ITEM_COLS(c) sums[u] = ZERO;
    _Pragma("unroll 4") for (int done = first; done < end; done += ROW_LANES) {
      const int i = panel.first_row + done + item % ROW_LANES;
      const int cols = i > step && i < panel.rows ? panel.cols : 0;
      const Value lead = step < cols ? AT(i, step) : ZERO;
      Value held[ITEM_COLS];
      FOR_ITEM_COLS(c) held[u] = c > step && c < cols ? AT(i, c) : ZERO;
      const Value x = shifted(lead, -exponent);
      FOR_ITEM_COLS(c) sums[u] += multiply(conjugate(x), c == step ? x : held[u]);
    }
    FOR_ITEM_COLS(c) {
      local Value* total = &shared->sums[c][item % ROW_LANES];
      *total = first > 0 ? *total + sums[u] : sums[u];
    }
  }
  offer_diagonal_row(panel, step);
  barrier(CLK_LOCAL_MEM_FENCE);
  volatile global Offer* offer = offers_for(panel, step) + get_group_id(0);
  if (item < PANEL_COLS) {
    Value total = ZERO;
    UNROLLED for (int lane = 0; lane < ROW_LANES; ++lane) total += shared->sums[item][lane];
    offer->values[item] = total;
  }
  if (item == 0) offer->number = exponent;
}

KERNEL(GROUP_SIZE) begin(PANEL_PARAMETERS) {
  local Shared shared;
  const Panel panel = THE_PANEL;
  if (get_local_id(0) == 0) shared.largest = NO_EXPONENT;
  barrier(CLK_LOCAL_MEM_FENCE);
  int exponent = NO_EXPONENT;
  for (int i = panel.first_row + get_local_id(0); i < panel.rows && owns(panel, i); i += GROUP_SIZE)
    exponent = i > 0 ? max(exponent, exponent_of(AT(i, 0))) : exponent;
  offer_sums(panel, 0, exponent, &shared);
}

// Adds up the offers, in a fixed order, into `products`. Their exponent goes to `exponent`.
INLINE void gather(Panel panel, int step, local Shared* shared, local Value* products, local int* exponent) {
  volatile global const Offer* offered = offers_for(panel, step);
  const int groups = get_num_groups(0);
  const int c = get_local_id(0) % PANEL_COLS;
  const int part = get_local_id(0) / PANEL_COLS;
  const int power = c == step ? 2 : 1;
  Scaled total = {ZERO, NO_EXPONENT};
  for (int first = part; first < groups; first += OFFERS_AT_ONCE * PARTS) {
    Scaled shares[OFFERS_AT_ONCE];
    UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) {
      const int group = min(first + u * PARTS, groups - 1);
      shares[u] = (Scaled){offered[group].values[c], offered[group].number};
    }
    UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) {
      if (first + u * PARTS < groups) total = add_scaled(total, shares[u], power);
    }
  }
  shared->sums[c][part] = total.sum;
  if (c == 0) shared->exponents[part] = total.exponent;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (part == 0) {
    UNROLLED for (int other = 1; other < PARTS; ++other) total =
        add_scaled(total, (Scaled){shared->sums[c][other], shared->exponents[other]}, power);
    products[c] = total.sum;
  }
  if (get_local_id(0) == 0) {
    *exponent = total.exponent;
    shared->largest = NO_EXPONENT;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(GROUP_SIZE) advance(STEP_PARAMETERS(Value)) {
  local Shared shared;
  local Value products[PANEL_COLS];
  local Value diagonal_row[PANEL_COLS];
  local int products_exponent;
  const Panel panel = THE_PANEL;
  const int item = get_local_id(0);
  for (int j = first_step; j < end_step; ++j) {
    if (item < PANEL_COLS)
      diagonal_row[item] = item < panel.cols ? offers_for(panel, j)[get_num_groups(0)].values[item] : ZERO;
    gather(panel, j, &shared, products, &products_exponent);
    const Reflector h = reflector_of_any_size(diagonal_row[j], real_part(products[j]), products_exponent);
    if (item_index() == 0) list_data[address(list, origin + j, 0)] = h.tau;
    const bool reflects = !is_zero(h.tau);
    Value weights[ITEM_COLS];
    FOR_ITEM_COLS(c) {
      const Value below =
          multiply(conjugate(h.reciprocal), shifted(products[c], products_exponent - h.exponent));
      weights[u] = reflects ? multiply(conjugate(h.tau), diagonal_row[c] + below) : ZERO;
    }

    int exponent = NO_EXPONENT;
    for (int done = 0; done < panel.group_rows; done += ROW_LANES) {
      const int i = panel.first_row + done + item % ROW_LANES;
      const int cols = i >= j && i < panel.rows ? panel.cols : 0;
      const Value lead = cols > 0 ? AT(i, j) : ZERO;
      Value held[ITEM_COLS];
      FOR_ITEM_COLS(c) held[u] = c > j && c < cols ? AT(i, c) : ZERO;
      barrier(CLK_GLOBAL_MEM_FENCE);  // Every lane has read what one of them is about to replace.
      const Value v = i == j ? ONE : multiply(h.reciprocal, shifted(lead, -h.exponent));
      Value following = ZERO;
      FOR_ITEM_COLS(c) {
        const Value value = held[u] - multiply(v, weights[u]);
        if (reflects && c >= j && c < cols) AT(i, c) = c > j ? value : i > j ? v : h.beta * ONE;
        following = c == j + 1 && c < cols && i > c ? value : following;
      }
      exponent = max(exponent, exponent_of(following));
    }
    offer_sums(panel, j + 1, exponent, &shared);
    end_step_together(status, arrivals += get_num_groups(0), j + 1 == end_step);
  }
}
