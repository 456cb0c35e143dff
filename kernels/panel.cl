// What the LU and QR panels share. A panel has at most PANEL_COLS columns, and each work-group owns some
// rows.
//
// A step settles one column, for which it needs a little from every work-group. So `begin`, and then each
// step of `advance`, post an offer for the next. Where work-groups cannot wait for each other, each step is a
// launch. None can get two steps ahead of another, so steps take turns with two sets of offers.

#define COL_LANES (GROUP_SIZE / ROW_LANES)
#define ITEM_COLS (PANEL_COLS / COL_LANES)
#define FOR_ITEM_COLS(c) \
  UNROLLED for (int u = 0, c = get_local_id(0) / ROW_LANES; u < ITEM_COLS; ++u, c += COL_LANES)
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// An offer has a letter for each column, and then these two.
#define KEY PANEL_COLS
#define NUMBER (PANEL_COLS + 1)

typedef struct {
  global Value* data;
  long col_stride;
  int rows, cols;
  int first_row, group_rows;  // This work-group's.
  Mail mail;
} Panel;

#define PANEL_PARAMETERS global Value *data, View view, int group_rows, MAIL_PARAMETERS
#define STEP_PARAMETERS(List)                                                                        \
  PANEL_PARAMETERS, int first_step, int end_step, global List *list_data, View list, int list_words, \
      int origin
#define THE_PANEL                                                                                        \
  {                                                                                                      \
    data + view.offset, view.col_stride, view.rows, view.cols, get_group_id(0) * group_rows, group_rows, \
        THE_MAIL                                                                                         \
  }
#define AT(i, j) panel.data[(i) + (j)*panel.col_stride]

INLINE bool owns(Panel panel, int i) {
  return i >= panel.first_row && i - panel.first_row < panel.group_rows;
}

// There is an offer from each work-group, and then one with the row that has the step's diagonal element.
#define DIAGONAL_ROW get_num_groups(0)

INLINE int slot_of(int step, int group) { return step % 2 * (get_num_groups(0) + 1) + group; }

INLINE void offer(Panel panel, int step, int group, int letter, Value value) {
  post(panel.mail, slot_of(step, group), letter, step + 1, value);
}

INLINE Value offered(Panel panel, int step, int group, int letter, int* stamp) {
  return opened(peek(panel.mail, WORDS(panel.mail, slot_of(step, group), 0) + letter), stamp);
}

#define UNTIL_OFFERED(panel, step, stamp) UNTIL_STAMPED((panel).mail, stamp, (step) + 1)

// A whole number takes only the first word of its letter.
INLINE void offer_number(Panel panel, int step, int number) {
  WORDS(panel.mail, slot_of(step, get_group_id(0)), 0)[NUMBER] = upsample((uint)step + 1, (uint)number);
}

INLINE int offered_number(Panel panel, int step, int group, int* stamp) {
  const ulong word = WORDS(panel.mail, slot_of(step, group), 0)[NUMBER];
  *stamp = min(*stamp, (int)(word >> 32));
  return (uint)word;
}

INLINE void offer_diagonal_row(Panel panel, int step) {
  const int item = get_local_id(0);
  if (item < panel.cols && step < panel.cols && owns(panel, step))
    offer(panel, step, DIAGONAL_ROW, item, AT(step, item));
}
