// What the LU and QR panels share. A panel has at most PANEL_COLS columns, and each work-group owns some
// rows.
//
// A step settles one column, for which it needs a little from every work-group. So `begin`, and then each
// step of `advance`, leave an offer for the next. Between steps comes the end of the launch or, where
// work-groups can wait for each other, a barrier across them. Steps take turns with two sets of offers.

#define COL_LANES (GROUP_SIZE / ROW_LANES)
#define ITEM_COLS (PANEL_COLS / COL_LANES)
#define FOR_ITEM_COLS(c) \
  UNROLLED for (int u = 0, c = get_local_id(0) / ROW_LANES; u < ITEM_COLS; ++u, c += COL_LANES)
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef struct {
  Value values[PANEL_COLS];
  Real key;
  int number;
} Offer;

typedef struct {
  global Value* data;
  long col_stride;
  int rows, cols;
  int first_row, group_rows;  // This work-group's.
  volatile global Offer* offers;
} Panel;

#define PANEL_PARAMETERS global Value *data, View view, int group_rows, volatile global Offer *offers
#define STEP_PARAMETERS(List)                                                                        \
  PANEL_PARAMETERS, int first_step, int end_step, global List *list_data, View list, int list_words, \
      int origin, volatile global Status *status, uint arrivals
#define THE_PANEL                                                                                        \
  {                                                                                                      \
    data + view.offset, view.col_stride, view.rows, view.cols, get_group_id(0) * group_rows, group_rows, \
        offers                                                                                           \
  }
#define AT(i, j) panel.data[(i) + (j)*panel.col_stride]

INLINE bool owns(Panel panel, int i) {
  return i >= panel.first_row && i - panel.first_row < panel.group_rows;
}

// One from each work-group, and then one with the row that has the step's diagonal element.
INLINE volatile global Offer* offers_for(Panel panel, int step) {
  return panel.offers + step % 2 * (get_num_groups(0) + 1);
}

INLINE void offer_diagonal_row(Panel panel, int step) {
  const int item = get_local_id(0);
  if (item < panel.cols && step < panel.cols && owns(panel, step))
    offers_for(panel, step)[get_num_groups(0)].values[item] = AT(step, item);
}

// `arrivals` is what the count comes to once every work-group is here.
INLINE void end_step_together(volatile global Status* status, uint arrivals, bool is_last) {
  barrier(BOTH_FENCES);
#if COMPUTE_CAPABILITY >= 70
  if (get_local_id(0) == 0 && !is_last) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
    atomic_inc(&status->arrivals);
    for (int polls = 1; (int)(status->arrivals - arrivals) < 0 && may_go_on_waiting(status, polls); ++polls) {
    }
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
  barrier(BOTH_FENCES);
#endif
}
