// Cholesky of a panel: its diagonal block by one work-group, and then each row below by one work-item.

#define SOLVER_ITEMS (2 * PANEL_COLS)

// A GPU keeps a row in registers that way. PoCL would take minutes to compile it.
#if UNROLLED_ROWS
#define ON_GPUS_UNROLLED UNROLLED
#else
#define ON_GPUS_UNROLLED _Pragma("nounroll")
#endif

// `info` gets the first column, counted from 1 in the whole matrix, whose diagonal is not positive.
KERNEL(PANEL_COLS) factor_diagonal(global Value* data, View a, int origin, global int* info) {
  local Value l[PANEL_COLS][PANEL_COLS + 1];  // By columns.
  local Real square;
  const int i = get_local_id(0);
  const int last = i < a.cols ? i : -1;
  ON_GPUS_UNROLLED for (int j = 0; j < PANEL_COLS; ++j) l[j][i] = j <= last ? data[address(a, i, j)] : ZERO;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < a.cols; ++j) {
    Value rest = l[j][i];
    for (int t = 0; t < j; ++t) rest -= multiply_unfused(l[t][i], conjugate(l[t][j]));
    if (i == j) square = real_part(rest);
    barrier(CLK_LOCAL_MEM_FENCE);
    const Real root = sqrt(square);
    if (i > j) l[j][i] = rest / root;
    if (i == j) {
      l[j][i] = ONE * (square > 0 ? root : square);
      if (!(square > 0) && *info == 0) *info = origin + j + 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
  for (int j = 0; j <= last; ++j) data[address(a, i, j)] = j == i ? real_only(l[j][i]) : l[j][i];
}

// A panel with rows below its diagonal block has all PANEL_COLS columns.
KERNEL(SOLVER_ITEMS) solve_rows(global Value* data, View a) {
  local Value l[PANEL_COLS][PANEL_COLS];
  const int own = get_local_id(0) % PANEL_COLS;
  ON_GPUS_UNROLLED for (int t = 0; t < PANEL_COLS / 2; ++t) {
    const int j = 2 * t + get_local_id(0) / PANEL_COLS;
    l[j][own] = j <= own ? conjugate(data[address(a, own, j)]) : ZERO;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const long i = PANEL_COLS + item_index();
  if (i >= a.rows) return;
  Value x[PANEL_COLS];
  ON_GPUS_UNROLLED for (int j = 0; j < PANEL_COLS; ++j) x[j] = data[address(a, i, j)];
  ON_GPUS_UNROLLED for (int j = 0; j < PANEL_COLS; ++j) {
    x[j] /= real_part(l[j][j]);
    data[address(a, i, j)] = x[j];
    ON_GPUS_UNROLLED for (int t = j + 1; t < PANEL_COLS; ++t) x[t] -= multiply(x[j], l[j][t]);
  }
}
