// The sweeps of the QR iteration on a Hessenberg matrix H: see core/lapack/qr_iteration.cpp.
//
// A pair of shifts makes a bulge, which reflectors of three rows chase down the diagonal. Bulges go in
// chains. In one round, a work-group moves each chain through a window in local memory, and then the tiles
// above the windows and beside them get the same reflectors.
//
// Every window has SPAN rows and a whole chain. Where it overhangs the matrix it holds zeros, and a bulge
// that is not on its way has the identity for a reflector.

#define PITCH (SPAN + 1)
#define CHAIN (SPAN / 6)
#define STEPS (SPAN - 3 * CHAIN - 1)

// The sweep is over the rows of H from `top` up to `end`. H's first row is row `corner` of `a`. The windows
// of the chains that are under way touch each other, and the first begins in row `front`.
#define SWEEP_PARAMETERS                                                                           \
  global Value *a_data, View a, global Value *turn_data, View turns, int corner, int top, int end, \
      int first_chain, int front

// I - tau v v^H, where v is 1 and these two.
typedef struct {
  Value tau, second, third;
} Turn;

#define NO_TURN ((Turn){ZERO, ZERO, ZERO})

typedef struct {
  Value first, second, third;
} Triple;

// a b + c, in an order that fuses every product.
INLINE Value product_plus(Value a, Value b, Value c) {
#if COMPLEX
  return (Value)(a.x * b.x + (c.x - a.y * b.y), a.x * b.y + (c.y + a.y * b.x));
#else
  return a * b + c;
#endif
}

// The row x times the reflector.
INLINE Triple turned(Triple x, Turn turn) {
  const Value sum =
      multiply(turn.tau, product_plus(x.third, turn.third, product_plus(x.second, turn.second, x.first)));
  return (Triple){x.first - sum, product_plus(-sum, conjugate(turn.second), x.second),
                  product_plus(-sum, conjugate(turn.third), x.third)};
}

// What turns a column as the reflector's adjoint does.
INLINE Turn for_columns(Turn turn) {
  return (Turn){conjugate(turn.tau), conjugate(turn.second), conjugate(turn.third)};
}

// A square of SPAN rows, by its corner in H, and the part of H and of what lies above it that may change.
typedef struct {
  int row, col;
  int corner, top, end;
} Tile;

// Where the tile's element is stored, or a negative number if the sweep leaves it alone. Such an element may
// never have been set, and even the identity would spread a NaN.
INLINE long place_of(View a, Tile tile, int at) {
  const int i = tile.row + at % SPAN, j = tile.col + at / SPAN;
  const bool changes = at < SPAN * SPAN && tile.corner + i >= 0 && i < tile.end && j >= tile.top &&
                       j < (i < tile.top ? tile.end : (int)a.cols);
  return changes ? address(a, tile.corner + i, j) : -1;
}

// A tile's time is that of waiting for memory, so a work-item begins this many loads at once.
#define LOADS_AT_ONCE 16

INLINE void load_tile(local Value* held, global const Value* a_data, View a, Tile tile) {
  for (int first = get_local_id(0); first < SPAN * SPAN; first += LOADS_AT_ONCE * GROUP_SIZE) {
    Value loaded[LOADS_AT_ONCE];
    UNROLLED for (int u = 0; u < LOADS_AT_ONCE; ++u) {
      const long place = place_of(a, tile, first + u * GROUP_SIZE);
      loaded[u] = place >= 0 ? a_data[place] : ZERO;
    }
    UNROLLED for (int u = 0, at = first; u < LOADS_AT_ONCE; ++u, at += GROUP_SIZE) {
      if (at < SPAN * SPAN) held[at + at / SPAN] = loaded[u];
    }
  }
}

INLINE void store_tile(local const Value* held, global Value* a_data, View a, Tile tile) {
  _Pragma("unroll 4") for (int at = get_local_id(0); at < SPAN * SPAN; at += GROUP_SIZE) {
    const long place = place_of(a, tile, at);
    if (place >= 0) a_data[place] = held[at + at / SPAN];
  }
}

// A multiple of the first column of (H - s)(H - t) + w^2. A real matrix has the conjugate shifts s +- iw as
// s, s and w.
INLINE Triple first_column(local const Value* h, Value s, Value t, Value w) {
  const Real size = fmax(magnitude(h[0] - t) + magnitude(w) + magnitude(h[1]), LEAST_NORMAL);
  const Value below = h[1] / size;
  return (Triple){multiply(h[0] - s, (h[0] - t) / size) + multiply(w, w / size) + multiply(h[PITCH], below),
                  multiply(below, (h[0] - s) + (h[PITCH + 1] - t)), multiply(below, h[PITCH + 2])};
}

#define as_bits BY_PRECISION(as_int, as_long)
#define as_real BY_PRECISION(as_float, as_double)

// The reflector that leaves x only a first element, which it gets. A whole window waits for this, so x is
// scaled by the bits of an exponent, and not by ilogb and ldexp.
INLINE Turn reduce_column(Triple* x) {
  const Real rest = magnitude(x->second) + magnitude(x->third);
  if (rest == 0) return NO_TURN;
  const Real power = as_real(as_bits(magnitude(x->first) + rest) & as_bits((Real)INFINITY));
  const Real unit = clamp(power, LEAST_NORMAL, 1 / LEAST_NORMAL);
  const Real inverse = as_real(2 * as_bits((Real)1) - as_bits(unit));
  const Value second = inverse * x->second, third = inverse * x->third;
  const Reflector h = plain_reflector(inverse * x->first, square_of(second) + square_of(third));
  x->first = ONE * (h.beta * unit);
  return (Turn){h.tau, multiply(h.reciprocal, second), multiply(h.reciprocal, third)};
}

// Three rows and columns of a window, which may overhang it, get a reflector from each side.
INLINE void turn_block(local Value* window, int row, int col, Turn left, Turn right) {
#define IS_HELD(i, j) ((uint)(row + i) < SPAN && col + j < SPAN)
#define HELD(i, j) window[row + i + (col + j) * PITCH]
#define GIVEN(i, j) (IS_HELD(i, j) ? HELD(i, j) : ZERO)
  Value block[3][3];
  UNROLLED for (int j = 0; j < 3; ++j) {
    const Triple x = turned((Triple){GIVEN(0, j), GIVEN(1, j), GIVEN(2, j)}, for_columns(left));
    block[0][j] = x.first, block[1][j] = x.second, block[2][j] = x.third;
  }
  UNROLLED for (int i = 0; i < 3; ++i) {
    const Triple x = turned((Triple){block[i][0], block[i][1], block[i][2]}, right);
    if (IS_HELD(i, 0)) HELD(i, 0) = x.first;
    if (IS_HELD(i, 1)) HELD(i, 1) = x.second;
    if (IS_HELD(i, 2)) HELD(i, 2) = x.third;
  }
#undef GIVEN
}

// A bulge's blocks: those of its rows from the diagonal on, those of its columns above the chain, and the
// one below the diagonal.
#define BLOCKS (SPAN / 3 + 2)

// A bulge in column k has a reflector for the three rows after k. The hindmost of a chain begins the round in
// the window's first column. `shifts` has a row for each bulge, and `turns` gets a column for each, with a
// Turn for each step.
KERNEL(GROUP_SIZE) chase(SWEEP_PARAMETERS, global const Value* shift_data, View shifts) {
  local Value window[SPAN * PITCH];
  local Turn current[CHAIN];
  const int item = get_local_id(0), begin = front - (int)get_group_id(0) * SPAN;
  const int first_bulge = (first_chain + get_group_id(0)) * CHAIN;
  const Tile tile = {begin, begin, corner, top, end};
  load_tile(window, a_data, a, tile);
  for (int step = 0; step < STEPS; ++step) {
    const int lead = 3 * (CHAIN - 1) + step;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bulge = item; bulge < CHAIN; bulge += GROUP_SIZE) {
      const int k = lead - 3 * bulge, number = first_bulge + bulge;
      local Value* column = window + k + 1 + k * PITCH;
      Turn turn = NO_TURN;
      if (number < shifts.rows && begin + k >= top - 1 && begin + k <= end - 3) {
        Triple x = {column[0], column[1], column[2]};
        if (begin + k < top) {
          x = first_column(column + PITCH, shift_data[address(shifts, number, 0)],
                           shift_data[address(shifts, number, 1)], shift_data[address(shifts, number, 2)]);
        }
        turn = reduce_column(&x);
        column[0] = x.first, column[1] = ZERO, column[2] = ZERO;
      }
      current[bulge] = turn;
      global Value* kept = turn_data + address(turns, 3 * step, number);
      kept[0] = turn.tau, kept[1] = turn.second, kept[2] = turn.third;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = item; at < CHAIN * BLOCKS; at += GROUP_SIZE) {
      const int bulge = at / BLOCKS, along = at % BLOCKS, upwards = BLOCKS - 1 - along;
      const int own = lead - 3 * bulge + 1;
      const bool has_own_rows = own + 3 * along < SPAN;
      const int ahead = has_own_rows ? along : 0;
      const int row = has_own_rows ? own : upwards == 0 ? own + 3 : step + 1 - 3 * upwards;
      turn_block(window, row, own + 3 * ahead, has_own_rows ? current[bulge] : NO_TURN,
                 ahead <= bulge ? current[bulge - ahead] : NO_TURN);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  store_tile(window, a_data, a, tile);
}

// Gives a row or column of a tile all reflectors of a round. The part that the chain covers is in registers.
INLINE void turn_line(local Value* line, int stride, local const Value* chain) {
  Value covered[3 * CHAIN + 1];
  UNROLLED for (int u = 1; u < 3 * CHAIN; ++u) covered[u] = line[u * stride];
  _Pragma("unroll 1") for (int step = 0; step < STEPS; ++step) {
    covered[3 * CHAIN] = line[(step + 3 * CHAIN) * stride];
    UNROLLED for (int u = 0; u < 3 * CHAIN; u += 3) {
      local const Value* turn = chain + 3 * (step + (CHAIN - 1 - u / 3) * STEPS);
      const Triple x =
          turned((Triple){covered[u + 1], covered[u + 2], covered[u + 3]}, (Turn){turn[0], turn[1], turn[2]});
      covered[u] = x.first, covered[u + 1] = x.second, covered[u + 2] = x.third;
    }
    line[(step + 1) * stride] = covered[0];
  }
  UNROLLED for (int u = 1; u < 3 * CHAIN; ++u) line[(STEPS + u) * stride] = covered[u];
}

// Each of the `chains` has `tiles_above` its window, of which the nearest lie beside the windows behind it.
// Its further tiles lie beside its own window, in the columns past all of them.
KERNEL(GROUP_SIZE) follow(SWEEP_PARAMETERS, int chains, int tiles_above) {
  local Value held[SPAN * PITCH];
  local Value chain[3 * STEPS * CHAIN];
  const int item = get_local_id(0), own = get_group_id(0) % chains, number = get_group_id(0) / chains;
  // Of the tile's rows and columns, counted in windows from the first backwards.
  const int rows = number < tiles_above ? own + 1 + number : own;
  const int cols = number < tiles_above ? own : tiles_above - 1 - number;
  const Tile tile = {front - rows * SPAN, front - cols * SPAN, corner, top, end};
  load_tile(held, a_data, a, tile);
  const int sides = cols >= 0 && rows < chains ? 2 : 1;
  for (int side = 0; side < sides; ++side) {
    const bool is_left = cols < 0 || side == 1;
    const int first_bulge = (first_chain + (is_left ? rows : cols)) * CHAIN;
    _Pragma("unroll 4") for (int at = item; at < 3 * STEPS * CHAIN; at += GROUP_SIZE) {
      const Value part = turn_data[address(turns, at % (3 * STEPS), first_bulge + at / (3 * STEPS))];
      chain[at] = is_left ? conjugate(part) : part;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int line = item; line < SPAN; line += GROUP_SIZE)
      turn_line(held + line * (is_left ? PITCH : 1), is_left ? 1 : PITCH, chain);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  store_tile(held, a_data, a, tile);
}
