// The device's share of the QR iteration on a Hessenberg matrix H: see core/lapack/qr_iteration.cpp.
//
// A pair of shifts makes a bulge, which reflectors of three rows chase down the diagonal. Bulges go in
// chains. In one round, a work-group moves each chain through a window in local memory, and then the rows
// above the windows and the columns beside them get the same reflectors.

#define SPAN \
  (COMPLEX ? BY_PRECISION(60, 42) : 60)  // Of a window, which fits the 32 KiB that every device has.
#define PITCH (SPAN + 1)
#define CHAIN (SPAN / 6)
#define STEPS (SPAN - 3 * CHAIN - 1)

// A bulge at position k lies in column k, and its reflector takes the three rows after k.
typedef struct {
  int first_bulge, bulges;
  int lead;        // The position of its first bulge as the round begins. The others follow three apart.
  int begin, end;  // Of its window.
} Chain;

// The sweep has `bulges` for the rows from `top` up to `end`, and has taken `time` steps.
INLINE Chain chain_numbered(int number, int bulges, int top, int end, int time) {
  const int own = min(CHAIN, bulges - number * CHAIN);
  const int lead = top - 1 + time - number * SPAN;
  return (Chain){number * CHAIN, own, lead, max(lead - 3 * (own - 1), top), min(lead + STEPS + 4, end)};
}

// I - tau v v^H, where v is 1 and these two.
typedef struct {
  Value tau, second, third;
} Turn;

typedef struct {
  Value first, second, third;
} Triple;

// The row x times the reflector.
INLINE Triple turned(Triple x, Turn turn) {
  const Value sum =
      multiply(turn.tau, x.first + multiply(x.second, turn.second) + multiply(x.third, turn.third));
  return (Triple){x.first - sum, x.second - multiply(sum, conjugate(turn.second)),
                  x.third - multiply(sum, conjugate(turn.third))};
}

// For three elements of local memory, of which the last may lie past the matrix.
INLINE void turn_in_place(local Value* x, int stride, bool has_three, Turn turn) {
  const Triple result = turned((Triple){x[0], x[stride], has_three ? x[2 * stride] : ZERO}, turn);
  x[0] = result.first;
  x[stride] = result.second;
  if (has_three) x[2 * stride] = result.third;
}

// A multiple of the first column of (H - s)(H - t) + w^2. A real matrix has the conjugate shifts s +- iw as
// s, s and w.
INLINE Triple first_column(local const Value* h, Value s, Value t, Value w) {
  const Real size = fmax(magnitude(h[0] - t) + magnitude(w) + magnitude(h[1]), LEAST_NORMAL);
  const Value below = h[1] / size;
  return (Triple){multiply(h[0] - s, (h[0] - t) / size) + multiply(w, w / size) + multiply(h[PITCH], below),
                  multiply(below, (h[0] - s) + (h[PITCH + 1] - t)), multiply(below, h[PITCH + 2])};
}

// `shifts` has a row for each bulge, and `turns` gets a column for each, with a Turn for each step.
KERNEL(GROUP_SIZE)
chase(global Value* h_data, View h, global const Value* shift_data, View shifts, global Value* turn_data,
      View turns, int first_chain, int bulges, int top, int end, int time) {
  local Value window[SPAN * PITCH];
  local Turn current[CHAIN];
  const int item = get_local_id(0);
  const Chain chain = chain_numbered(first_chain + get_group_id(0), bulges, top, end, time);
  const int size = chain.end - chain.begin;
  for (int at = item; at < size * SPAN; at += GROUP_SIZE) {
    const int i = at % SPAN, j = at / SPAN;
    if (i < size) window[i + j * PITCH] = h_data[address(h, chain.begin + i, chain.begin + j)];
  }
  // Positions count from the window's corner now. A bulge is on its way between these two.
  const int first = top - 1 - chain.begin, last = end - 3 - chain.begin;
  for (int step = 0; step < STEPS; ++step) {
    const int lead = chain.lead + step - chain.begin;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bulge = item; bulge < chain.bulges; bulge += GROUP_SIZE) {
      const int k = lead - 3 * bulge, number = chain.first_bulge + bulge;
      if (k < first || k > last) continue;
      const int corner = k + 1 + k * PITCH;
      const Triple x =
          k == first
              ? first_column(window, shift_data[address(shifts, number, 0)],
                             shift_data[address(shifts, number, 1)], shift_data[address(shifts, number, 2)])
              : (Triple){window[corner], window[corner + 1], k < last ? window[corner + 2] : ZERO};
      const int exponent = max(exponent_of(x.second), exponent_of(x.third));
      const Reflector r = reflector_of_any_size(
          x.first, square_of(shifted(x.second, -exponent)) + square_of(shifted(x.third, -exponent)),
          exponent);
      const Turn turn = {r.tau, multiply(r.reciprocal, shifted(x.second, -r.exponent)),
                         multiply(r.reciprocal, shifted(x.third, -r.exponent))};
      current[bulge] = turn;
      global Value* kept = turn_data + address(turns, 3 * step, number);
      kept[0] = turn.tau, kept[1] = turn.second, kept[2] = turn.third;
      if (k == first) continue;
      window[corner] = ONE * r.beta;
      window[corner + 1] = ZERO;
      if (k < last) window[corner + 2] = ZERO;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = item; at < chain.bulges * SPAN; at += GROUP_SIZE) {
      const int k = lead - 3 * (at / SPAN), j = at % SPAN;
      if (k < first || k > last || j <= k || j >= size) continue;
      const Turn turn = current[at / SPAN];
      turn_in_place(&window[k + 1 + j * PITCH], 1, k < last,
                    (Turn){conjugate(turn.tau), conjugate(turn.second), conjugate(turn.third)});
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = item; at < chain.bulges * SPAN; at += GROUP_SIZE) {
      const int k = lead - 3 * (at / SPAN), i = at % SPAN;
      if (k < first || k > last || i > k + 4 || i >= size) continue;
      turn_in_place(&window[i + (k + 1) * PITCH], PITCH, k < last, current[at / SPAN]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int at = item; at < size * SPAN; at += GROUP_SIZE) {
    const int i = at % SPAN, j = at / SPAN;
    if (i < size) h_data[address(h, chain.begin + i, chain.begin + j)] = window[i + j * PITCH];
  }
}

// A block of a view, whose rows a work-group multiplies by the same matrix.
typedef struct {
  int row, rows, col, cols;
} Strip;

// The row and column of its elements, in the order of their storage.
INLINE int2 place_in(View a, Strip strip, int at) {
  return a.row_stride == 1 ? (int2)(at % strip.rows, at / strip.rows)
                           : (int2)(at / strip.cols, at % strip.cols);
}

INLINE void hold(local Value* held, int pitch, global const Value* a_data, View a, Strip strip) {
  for (int at = get_local_id(0); at < strip.rows * strip.cols; at += GROUP_SIZE) {
    const int2 place = place_in(a, strip, at);
    held[place.x + place.y * pitch] = dense_element(a_data, a, strip.row + place.x, strip.col + place.y);
  }
}

// Applies each chain's reflectors to rows of `a`, whose columns are H's and whose row `corner` is H's first.
// They are the rows above the chain's window or, if `a` is the adjoint of H, those past it. A chain has
// `strips` work-groups.
KERNEL(GROUP_SIZE)
follow(global Value* a_data, View a, global const Value* turn_data, View turns, int corner, int is_beside,
       int strips, int first_chain, int bulges, int top, int end, int time) {
  local Value held[SPAN * PITCH];
  const Chain chain = chain_numbered(first_chain + get_group_id(0) / strips, bulges, top, end, time);
  const int row = (is_beside ? corner + chain.end : 0) + get_group_id(0) % strips * SPAN;
  const int rows = (is_beside ? (int)a.rows : corner + chain.begin) - row;
  const Strip strip = {row, clamp(rows, 0, SPAN), chain.begin, chain.end - chain.begin};
  hold(held, PITCH, a_data, a, strip);
  barrier(CLK_LOCAL_MEM_FENCE);
  // A bulge may take all of its steps before the next one takes any. It then meets each element once.
  for (int i = get_local_id(0); i < strip.rows; i += GROUP_SIZE) {
    for (int bulge = 0; bulge < chain.bulges; ++bulge) {
      const int start = chain.lead - 3 * bulge;
      const int first = max(top - 1 - start, 0), steps = min(end - 2 - start, STEPS);
      if (first >= steps) continue;
      global const Value* turn = turn_data + address(turns, 3 * first, chain.first_bulge + bulge);
      int j = start + first + 1 - chain.begin;
      Triple x = {ZERO, held[i + j * PITCH], held[i + (j + 1) * PITCH]};
      _Pragma("unroll 4") for (int step = first; step < steps; ++step, ++j, turn += 3) {
        const Value next = j + 2 < strip.cols ? held[i + (j + 2) * PITCH] : ZERO;
        x = turned((Triple){x.second, x.third, next}, (Turn){turn[0], turn[1], turn[2]});
        held[i + j * PITCH] = x.first;
      }
      held[i + j * PITCH] = x.second;
      if (j + 1 < strip.cols) held[i + (j + 1) * PITCH] = x.third;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int at = get_local_id(0); at < strip.rows * strip.cols; at += GROUP_SIZE) {
    const int2 place = place_in(a, strip, at);
    a_data[address(a, strip.row + place.x, strip.col + place.y)] =
        as_viewed(a, held[place.x + place.y * PITCH]);
  }
}

// A = A U, for a small U. A work-group takes `lanes` rows, which is an odd number. Each sum has the same
// order however many rows there are, so eigenvalues do not depend on what else is asked for.
KERNEL(GROUP_SIZE) transform(global Value* a_data, View a, global const Value* u_data, View u, int lanes) {
  local Value held[SPAN * PITCH];
  const int row = get_group_id(0) * lanes;
  const Strip strip = {row, min((int)a.rows - row, lanes), 0, (int)a.cols};
  hold(held, lanes, a_data, a, strip);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int at = get_local_id(0); at < strip.rows * strip.cols; at += GROUP_SIZE) {
    const int i = at % strip.rows, j = at / strip.rows;
    Value sum = ZERO;
    for (int l = 0; l < strip.cols; ++l) sum += multiply(held[i + l * lanes], u_data[address(u, l, j)]);
    a_data[address(a, row + i, j)] = as_viewed(a, sum);
  }
}

// Ahues and Tisseur's test of the element before the diagonal in row i, which spares the digits of small
// eigenvalues.
INLINE bool is_negligible(global const Value* data, View h, int i) {
  const Value earlier = data[address(h, i - 1, i - 1)], later = data[address(h, i, i)];
  const Real below = magnitude(data[address(h, i, i - 1)]), above = magnitude(data[address(h, i - 1, i)]);
  const Real least = LEAST_NORMAL / EPSILON;
  if (below <= least) return true;
  if (below > EPSILON * (magnitude(earlier) + magnitude(later))) return false;
  const Real own = magnitude(later), gap = magnitude(earlier - later);
  const Real size = fmax(below, above) + fmax(own, gap);
  return fmin(below, above) * (fmax(below, above) / size) <=
         fmax(least, EPSILON * fmin(own, gap) * (fmax(own, gap) / size));
}

// Clears what is negligible of the subdiagonal. The report gets the end of the matrix after its first column,
// and in that the row at which the block begins that reaches into that end. There is one work-group.
KERNEL(GROUP_SIZE) survey(global Value* h_data, View h, global Value* report_data, View report) {
  local int top;
  const int item = get_local_id(0), size = report.rows;
  if (item == 0) top = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 1 + item; i < h.rows; i += GROUP_SIZE) {
    if (!is_negligible(h_data, h, i)) continue;
    h_data[address(h, i, i - 1)] = ZERO;
    if (i <= h.rows - size) atomic_max(&top, i);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int at = item; at < size * (size + 1); at += GROUP_SIZE) {
    const int i = at % size, j = at / size;
    report_data[address(report, i, j)] =
        j == 0 ? ONE * (Real)top : h_data[address(h, h.rows - size + i, h.rows - size + j - 1)];
  }
}
