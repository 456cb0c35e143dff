// LU with partial pivoting. A work-group offers the row of its own that would make the best pivot.

INLINE void offer_pivot(Panel panel, int step, Candidate own, local Candidate* all) {
  const Candidate best = best_of_group(own, all);
  const int item = get_local_id(0);
  if (item == 0) {
    offer(panel, step, get_group_id(0), KEY, (Value)(best.key));
    offer_number(panel, step, best.row);
  }
  if (item < panel.cols && best.row < panel.rows)
    offer(panel, step, get_group_id(0), item, AT(best.row, item));
  offer_diagonal_row(panel, step);
}

KERNEL(GROUP_SIZE) begin(PANEL_PARAMETERS) {
  local Candidate all[GROUP_SIZE];
  const Panel panel = THE_PANEL;
  Candidate own = NO_CANDIDATE;
  for (int i = panel.first_row + get_local_id(0); i < panel.rows && owns(panel, i); i += GROUP_SIZE)
    own = better(own, candidate(AT(i, 0), i, 0));
  offer_pivot(panel, 0, own, all);
}

// Eliminates column j below the diagonal, where row p takes the `displaced` one's place. Returns this
// work-item's candidate in the next column.
INLINE Candidate eliminate(Panel panel, int j, int p, local const Value* pivot_row,
                           local const Value* displaced) {
  const Value pivot = pivot_row[j];
  Candidate next = NO_CANDIDATE;
  for (int done = 0; done < panel.group_rows; done += ROW_LANES) {
    const int i = panel.first_row + done + get_local_id(0) % ROW_LANES;
    const int cols = i > j && i < panel.rows ? panel.cols : 0;
    const Value lead = cols == 0 ? ZERO : i == p ? displaced[j] : AT(i, j);
    Value held[ITEM_COLS];
    FOR_ITEM_COLS(c) held[u] = c > j && c < cols ? AT(i, c) : ZERO;
    barrier(CLK_GLOBAL_MEM_FENCE);  // Every lane has read what one of them is about to replace.
    const Value multiplier = is_zero(pivot) ? lead : divide(lead, pivot);
    Value following = ZERO;
    FOR_ITEM_COLS(c) {
      const Value value = (i == p ? displaced[c] : held[u]) - multiply_unfused(multiplier, pivot_row[c]);
      if (c >= j && c < cols) AT(i, c) = c == j ? multiplier : value;
      following = c == j + 1 ? value : following;
    }
    if (j + 1 < cols && (j + 1) % COL_LANES == get_local_id(0) / ROW_LANES)
      next = better(next, candidate(following, i, j + 1));
  }
  return next;
}

KERNEL(GROUP_SIZE) advance(STEP_PARAMETERS(int)) {
  local Candidate all[GROUP_SIZE];
  local Value pivot_row[PANEL_COLS];
  local Value displaced[PANEL_COLS];
  const Panel panel = THE_PANEL;
  const int item = get_local_id(0);
  const int groups = get_num_groups(0);
  for (int j = first_step; j < end_step; ++j) {
    int stamp;
    Candidate own = NO_CANDIDATE;
    UNTIL_OFFERED(panel, j, stamp) {
      if (item < groups)
        own = (Candidate){real_part(offered(panel, j, item, KEY, &stamp)),
                          offered_number(panel, j, item, &stamp)};
    }
    const int p = clamp(best_of_group(own, all).row, j, panel.rows - 1);  // Offers are junk after a stall.
    Value winner = ZERO, diagonal_row = ZERO;
    UNTIL_OFFERED(panel, j, stamp) {
      if (item < panel.cols) {
        winner = offered(panel, j, p / group_rows, item, &stamp);
        diagonal_row = offered(panel, j, DIAGONAL_ROW, item, &stamp);
      }
    }
    if (item < PANEL_COLS) {
      pivot_row[item] = winner;
      displaced[item] = diagonal_row;
      if (item < j && owns(panel, p)) AT(p, item) = diagonal_row;
      if (item < panel.cols && owns(panel, j)) AT(j, item) = winner;
      if (item_index() == j) note_pivot(list_data, list, list_words, origin + j, origin + p, winner, status);
    }
    barrier(BOTH_FENCES);
    offer_pivot(panel, j + 1, eliminate(panel, j, p, pivot_row, displaced), all);
    barrier(BOTH_FENCES);
  }
}
