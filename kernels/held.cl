// What the kernels share that hold whole columns in a work-group's registers. A work-item has every
// GROUP_SIZE-th row, of which this is its u-th. So a pivot or a norm takes no other work-group, and a launch
// settles hundreds of columns.

#define LANE ((int)get_local_id(0))
#define FOR_OWN(k, end) for (int k = LANE; k < (end); k += GROUP_SIZE)
#define FOR_COLS(c) UNROLLED for (int c = 0; c < ITEM_COLS; ++c)
#define AT(view, i, j) view##_data[address(view, i, j)]

// No registers hold more rows than this, so unrolling would only take the compiler's time.
#if ITEM_ROWS > 16
#define FOR_ROWS(i, begin, end)                                                                  \
  for (int u = (begin) / GROUP_SIZE, i = u * GROUP_SIZE + LANE; i < (end); ++u, i += GROUP_SIZE) \
    if (i >= (begin))
#else
#define FOR_ROWS(i, begin, end) \
  UNROLLED for (int u = 0, i = LANE; u < ITEM_ROWS; ++u, i += GROUP_SIZE) if (i >= (begin) && i < (end))
#endif

#define OWN(rows) ((rows) + LANE)[u * GROUP_SIZE]  // Element i, with no address to work out for each.

typedef Value Vector[ITEM_ROWS];
typedef Value Row[ITEM_COLS];

// Waits until this work-item's rows of a slot have at least the `least` stamp, and returns the one that they
// have.
INLINE int receive(Mail mail, int slot, int least, int begin, int end, Vector vector) {
  int stamp;
  UNTIL_STAMPED(mail, stamp, least) {
    Letter letters[ITEM_ROWS];
    FOR_ROWS(i, begin, end) letters[u] = peek(mail, &OWN(WORDS(mail, slot, 0)));
    FOR_ROWS(i, begin, end) vector[u] = opened(letters[u], &stamp);
  }
  return stamp;
}

#define SUM_LANES (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
#define MOST_SUMS (ITEM_COLS < 4 ? 4 : ITEM_COLS)

// Several sums over a work-group, taken at once.
typedef struct {
  Value shares[MOST_SUMS][GROUP_SIZE];
  Value parts[MOST_SUMS][SUM_LANES + 1];
  Value totals[MOST_SUMS];
} Sums;

// From each work-item's share of the first `count`, to their totals.
INLINE void add_up(local Sums* sums, int count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN(k, count * SUM_LANES) {
    sums->parts[k / SUM_LANES][k % SUM_LANES] =
        sum_of(&sums->shares[k / SUM_LANES][k % SUM_LANES], SUM_LANES, GROUP_SIZE / SUM_LANES);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN(c, count) sums->totals[c] = sum_of(sums->parts[c], 1, SUM_LANES);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Of the kernels that factor a panel, which core/lapack/panel.cpp launches alike.
#define FACTOR_PARAMETERS(List)                                                                      \
  global Value *a_data, View a, int first_group, MAIL_PARAMETERS, global List *list_data, View list, \
      int list_words, int origin
