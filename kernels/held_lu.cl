// LU with partial pivoting of a panel, whose columns are dealt out ITEM_COLS to a work-group. That follows
// the steps of all earlier groups as their multipliers arrive, and then takes its own.
//
// A row stays with its work-item, which keeps track of the place that the exchanges have given it. A row of U
// is stored as soon as it is chosen. The multipliers wait in the mail until the last places are known.

typedef int Places[ITEM_ROWS];

// Dividing a column by one number. Each division of a work-item would wait for the last, where products do
// not.
typedef struct {
  Value turn;  // Makes it real, and keeps its reciprocal within the range.
  Real real, reciprocal;
} Divisor;

INLINE Divisor divisor_for(Value value) {
  const Real far = BY_PRECISION(0x1p60f, 0x1p500);
  Value turn = ONE;
#if COMPLEX
  turn = fabs(value.x) < fabs(value.y) ? (Value)(value.x / value.y, -1) : (Value)(1, -value.y / value.x);
#endif
  turn *= magnitude(value) < 1 / far ? far : magnitude(value) > far ? 1 / far : 1;
  const Real real = real_part(multiply_unfused(value, turn));
  return (Divisor){turn, real, 1 / real};
}

// With its remainder put back, a quotient is exact if it can be. So equal rows still cancel.
INLINE Value quotient(Value value, Divisor divisor) {
  const Value turned = multiply_unfused(value, divisor.turn);
  const Value near = turned * divisor.reciprocal;
  const Value remainder = fma(-near, (Value)(divisor.real), turned);
  return isinf(divisor.real) ? near : fma(remainder, (Value)(divisor.reciprocal), near);
}

// Gives place j to the row that had place p, and shows that row to the work-group.
INLINE void exchange(Row* held, Places places, int rows, int j, int p, local Value* pivot_row) {
  FOR_ROWS(i, 0, rows) {
    if (places[u] == p) FOR_COLS(c) pivot_row[c] = held[u][c];
    places[u] = places[u] == p ? j : places[u] == j ? p : places[u];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// The stamp of a column of multipliers is its pivot, from 1.
KERNEL(GROUP_SIZE) factor(FACTOR_PARAMETERS(int)) {
  local Candidate all[GROUP_SIZE];
  local Row pivot_rows[2];
  const Mail mail = THE_MAIL;
  const int rows = a.rows;
  const int first = (first_group + get_group_id(0)) * ITEM_COLS;
  const int end = min(first + ITEM_COLS, (int)a.cols);
  Row held[ITEM_ROWS];
  Places places;
  FOR_ROWS(i, 0, rows) {
    places[u] = i;
    FOR_COLS(c) held[u][c] = AT(a, i, min(first + c, end - 1));
  }

  for (int j = 0; j < first; ++j) {
    local Value* pivot_row = pivot_rows[j % 2];
    Vector multipliers;
    exchange(held, places, rows, j, receive(mail, j, 1, 0, rows, multipliers) - 1, pivot_row);
    FOR_ROWS(i, 0, rows) FOR_COLS(c) held[u][c] -= multiply_unfused(multipliers[u], pivot_row[c]);
    FOR_OWN(c, end - first) AT(a, j, first + c) = pivot_row[c];
  }

  // Registers cannot be indexed, so each step moves the columns to the left.
  for (int j = first; j < end; ++j) {
    local Value* pivot_row = pivot_rows[j % 2];
    Candidate own = NO_CANDIDATE;
    FOR_ROWS(i, 0, rows)
    own = better(own, places[u] < j ? NO_CANDIDATE : candidate(held[u][0], places[u], j));
    const int p = clamp(best_of_group(own, all).row, j, rows - 1);  // Places are junk after a stall.
    exchange(held, places, rows, j, p, pivot_row);
    const Value pivot = pivot_row[0];
    const Divisor divisor = divisor_for(is_zero(pivot) ? ONE : pivot);
    FOR_ROWS(i, 0, rows) {
      const Value multiplier = quotient(held[u][0], divisor);
      post(mail, j, i, p + 1, multiplier);
      FOR_COLS(c) if (c > 0) held[u][c - 1] = held[u][c] - multiply_unfused(multiplier, pivot_row[c]);
    }
    FOR_OWN(c, end - j) AT(a, j, j + c) = pivot_row[c];
    if (LANE == 0) note_pivot(list_data, list, list_words, origin + j, origin + p, pivot, status);
  }
  FOR_ROWS(i, 0, end == a.cols ? rows : 0) OWN(WORDS(mail, end, 0)) = places[u];
}

KERNEL(MOST_LANES) store_multipliers(global Value* a_data, View a, MAIL_PARAMETERS) {
  const Mail mail = THE_MAIL;
  const int i = (int)item_index() % mail.rows;
  const int j = (int)item_index() / mail.rows;
  if (j >= a.cols) return;
  const int place = WORDS(mail, (int)a.cols, 0)[i];
  Contents contents;
  FOR_WORDS(k) contents.bits[k] = WORDS(mail, j, k)[i];
  if (place > j && place < a.rows) AT(a, place, j) = contents.value;
}
