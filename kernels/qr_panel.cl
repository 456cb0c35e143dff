// Householder QR. With x the part of a column below the diagonal, a work-group offers its share of x^H x and
// of x^H a for the later columns a. It first divides x by a power of two, whose exponent it offers too. That
// brings the norm of x just below one, so no square underflows, and no sum of products exceeds the norm of a.

#define PARTS (GROUP_SIZE / PANEL_COLS)
#define OFFERS_AT_ONCE 8
#define ROWS_AT_ONCE (ITEM_COLS < 16 ? 16 / ITEM_COLS : 1)
#define FOR_ROWS_AT_ONCE(i) \
  UNROLLED for (int n = 0, i = first + get_local_id(0) % ROW_LANES; n < ROWS_AT_ONCE; ++n, i += ROW_LANES)

typedef struct {
  Value sums[PANEL_COLS][ROW_LANES + 1];
  int exponents[PARTS];
  int largest;
} Shared;

typedef struct {
  Value sum;
  int exponent;
} Scaled;

#define NOTHING ((Scaled){ZERO, NO_EXPONENT})

INLINE Real two_to(int exponent) {
  return BY_PRECISION(as_float((clamp(exponent, -126, 127) + 127) << 23),
                      as_double((long)(clamp(exponent, -1022, 1023) + 1023) << 52));
}

// As shifted(), with none of its branches. It may round twice below the normal range.
INLINE Value scaled(Value value, int exponent) {
  return value * two_to(exponent / 2) * two_to(exponent - exponent / 2);
}

INLINE Real larger(Real size, Value value) {
  return fmax(size, fmax(fabs(real_part(value)), fabs(imaginary_part(value))));
}

// `power` is how often the sums have been divided by their scale.
INLINE Scaled add_scaled(Scaled total, const Scaled* more, int power) {
  int largest = total.exponent;
  UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) largest = max(largest, more[u].exponent);
  Value sum = scaled(total.sum, power * (total.exponent - largest));
  UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) sum +=
      scaled(more[u].sum, power * (more[u].exponent - largest));
  return (Scaled){sum, largest};
}

// The norm of a column is below 2 to this, if no part of an element reaches 2.
INLINE int headroom(Panel panel) { return (33 - clz(panel.rows)) / 2 + 1 + COMPLEX; }

// `size` is the largest that this work-item has seen in x. `shared->largest` must have been reset.
INLINE void offer_sums(Panel panel, int step, Real size, local Shared* shared) {
  const int item = get_local_id(0);
  if (size > 0) atomic_max(&shared->largest, exponent_of((Value)(size)));
  barrier(BOTH_FENCES);
  const int exponent = shared->largest + headroom(panel);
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
      const Value x = scaled(lead, -exponent);
      FOR_ITEM_COLS(c) sums[u] += multiply(conjugate(x), c == step ? x : held[u]);
    }
    FOR_ITEM_COLS(c) {
      local Value* total = &shared->sums[c][item % ROW_LANES];
      *total = first > 0 ? *total + sums[u] : sums[u];
    }
  }
  offer_diagonal_row(panel, step);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < PANEL_COLS) offer(panel, step, get_group_id(0), item, sum_of(shared->sums[item], 1, ROW_LANES));
  if (item == 0) offer_number(panel, step, exponent);
}

KERNEL(GROUP_SIZE) begin(PANEL_PARAMETERS) {
  local Shared shared;
  const Panel panel = THE_PANEL;
  if (get_local_id(0) == 0) shared.largest = NO_EXPONENT;
  barrier(CLK_LOCAL_MEM_FENCE);
  Real size = 0;
  for (int i = panel.first_row + get_local_id(0); i < panel.rows && owns(panel, i); i += GROUP_SIZE)
    size = i > 0 ? larger(size, AT(i, 0)) : size;
  offer_sums(panel, 0, size, &shared);
}

// Adds up the offers, in a fixed order, into `products`. Their exponent goes to `exponent`.
INLINE void gather(Panel panel, int step, local Shared* shared, local Value* products, local int* exponent,
                   local Value* diagonal_row) {
  const int groups = get_num_groups(0);
  const int c = get_local_id(0) % PANEL_COLS;
  const int part = get_local_id(0) / PANEL_COLS;
  const int power = c == step ? 2 : 1;
  Scaled total = NOTHING;
  Scaled shares[OFFERS_AT_ONCE];
  Value of_diagonal_row = ZERO;
  for (int first = part; first < (c >= step && c < panel.cols ? groups : 0);
       first += OFFERS_AT_ONCE * PARTS) {
    int stamp;
    UNTIL_OFFERED(panel, step, stamp) {
      of_diagonal_row = offered(panel, step, DIAGONAL_ROW, c, &stamp);
      UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) {
        const int group = min(first + u * PARTS, groups - 1);
        shares[u] =
            (Scaled){offered(panel, step, group, c, &stamp), offered_number(panel, step, group, &stamp)};
      }
    }
    UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) if (first + u * PARTS >= groups) shares[u] = NOTHING;
    total = add_scaled(total, shares, power);
  }
  shared->sums[c][part] = total.sum;
  if (c == step) shared->exponents[part] = total.exponent;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = NOTHING;
  for (int first = 0; first < (part == 0 ? PARTS : 0); first += OFFERS_AT_ONCE) {
    UNROLLED for (int u = 0; u < OFFERS_AT_ONCE; ++u) {
      shares[u] = u < PARTS ? (Scaled){shared->sums[c][first + u], shared->exponents[first + u]} : NOTHING;
    }
    total = add_scaled(total, shares, power);
  }
  if (part == 0) products[c] = total.sum, diagonal_row[c] = of_diagonal_row;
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
    gather(panel, j, &shared, products, &products_exponent, diagonal_row);
    const Reflector h = reflector_of_any_size(diagonal_row[j], real_part(products[j]), products_exponent);
    if (item_index() == 0) list_data[address(list, origin + j, 0)] = h.tau;
    const bool reflects = !is_zero(h.tau);
    Value weights[ITEM_COLS];
    FOR_ITEM_COLS(c) {
      const Value below =
          multiply(conjugate(h.reciprocal), scaled(products[c], products_exponent - h.exponent));
      weights[u] = reflects ? multiply(conjugate(h.tau), diagonal_row[c] + below) : ZERO;
    }

    Real size = 0;
    const int end = min(panel.first_row + panel.group_rows, panel.rows);
    for (int first = panel.first_row; first < end; first += ROWS_AT_ONCE * ROW_LANES) {
      Value leads[ROWS_AT_ONCE], held[ROWS_AT_ONCE][ITEM_COLS];
      FOR_ROWS_AT_ONCE(i) {
        const int cols = i >= j && i < end ? panel.cols : 0;
        leads[n] = cols > 0 ? AT(i, j) : ZERO;
        FOR_ITEM_COLS(c) held[n][u] = c > j && c < cols ? AT(i, c) : ZERO;
      }
      barrier(CLK_GLOBAL_MEM_FENCE);  // Every lane has read what one of them is about to replace.
      FOR_ROWS_AT_ONCE(i) {
        const int cols = i >= j && i < end ? panel.cols : 0;
        const Value v = i == j ? ONE : multiply(h.reciprocal, scaled(leads[n], -h.exponent));
        Value following = ZERO;
        FOR_ITEM_COLS(c) {
          const Value value = held[n][u] - multiply(v, weights[u]);
          if (reflects && c >= j && c < cols) AT(i, c) = c > j ? value : i > j ? v : h.beta * ONE;
          following = c == j + 1 && c < cols && i > c ? value : following;
        }
        size = larger(size, following);
      }
    }
    offer_sums(panel, j + 1, size, &shared);
    barrier(BOTH_FENCES);
  }
}
