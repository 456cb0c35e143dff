// What the kernels for stacks share. A work-group takes one member, and its lanes take a column or a row
// each. A value that all lanes need, such as a norm, each works out for itself. That is no more than its own
// share of a step, and so there are no reductions, and all lanes take the same branches.

#define LANE ((int)get_local_id(0))
#define FOR_OWN(i, begin, end) for (int i = (begin) + LANE; i < (end); i += (int)get_local_size(0))
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef struct {
  global Value* data;
  long down, across;
  int rows, cols;
} Matrix;

#define AT(matrix, i, j) (matrix).data[(i) * (matrix).down + (j) * (matrix).across]

INLINE Matrix matrix_in(global Value* data, View view) {
  return (Matrix){data + view.offset, view.row_stride, view.col_stride, view.rows, view.cols};
}

// Lanes that each walk down a column then read side by side.
INLINE Matrix by_rows(global Value* data, int rows, int cols) { return (Matrix){data, cols, 1, rows, cols}; }

INLINE Matrix transposed(Matrix a) { return (Matrix){a.data, a.across, a.down, a.cols, a.rows}; }

// All of it from element (i, j) on.
INLINE Matrix corner(Matrix a, int i, int j) {
  return (Matrix){&AT(a, i, j), a.down, a.across, a.rows - i, a.cols - j};
}

INLINE global Value* end_of(Matrix a) { return a.data + a.rows * a.cols; }

// x^H y, of their first columns. It has x's length.
INLINE Value inner_product(Matrix x, Matrix y) {
  Value sums[4] = {ZERO, ZERO, ZERO, ZERO};
  int i = 0;
  for (; i + 4 <= x.rows; i += 4) {
    UNROLLED for (int u = 0; u < 4; ++u) sums[u] += multiply(conjugate(AT(x, i + u, 0)), AT(y, i + u, 0));
  }
  for (; i < x.rows; ++i) sums[0] += multiply(conjugate(AT(x, i, 0)), AT(y, i, 0));
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// y -= x factor, likewise. Loads that follow a store would wait for it, so they come several at a time.
INLINE void subtract_multiple(Matrix y, Matrix x, Value factor) {
  int i = 0;
  for (; i + 8 <= x.rows; i += 8) {
    Value held[8];
    UNROLLED for (int u = 0; u < 8; ++u) held[u] = AT(y, i + u, 0) - multiply(AT(x, i + u, 0), factor);
    UNROLLED for (int u = 0; u < 8; ++u) AT(y, i + u, 0) = held[u];
  }
  for (; i < x.rows; ++i) AT(y, i, 0) -= multiply(AT(x, i, 0), factor);
}

// As in Stack, in core/operation.hpp. core/stack/kernels.cpp says how much scratch each algorithm has.
typedef struct {
  global const Value* a_data;
  global const Value* b_data;
  View a, b;
  Matrix x, y;
  global Real* values;
  int value_count;
  global Value* scratch;
  local Real* band;
  local int* span;
  local int* is_done;
} Member;

// Leaves the member to the program's own library. The algorithm still runs to its end.
INLINE void decline_if(Member member, bool condition) {
  if (condition) atomic_and(member.is_done, 0);
}

INLINE void decline_unless_finite(Member member, Matrix a) {
  bool is_all_finite = true;
  FOR_OWN(index, 0, a.rows * a.cols) {
    const bool by_columns = a.down == 1;
    const int i = by_columns ? index % a.rows : index / a.cols;
    const int j = by_columns ? index / a.rows : index % a.cols;
    is_all_finite &= is_finite(AT(a, i, j));
  }
  decline_if(member, !is_all_finite);
}

// The views are of the first member, and the others follow at a stride. `band_reals` are in local memory.
#define STACK_KERNEL(name, algorithm, lanes, band_reals)                                                     \
  KERNEL(lanes)                                                                                              \
  name(global const Value* a_data, View a, long a_stride, global const Value* b_data, View b, long b_stride, \
       global Value* x_data, View x, long x_stride, global Value* y_data, View y, long y_stride,             \
       global Real* value_data, View values, long value_stride, global int* verdict_data, View verdict,      \
       long verdict_stride, global Value* scratch, long scratch_stride) {                                    \
    local Real band[band_reals];                                                                             \
    local int span[2];                                                                                       \
    local int is_done;                                                                                       \
    const long number = get_group_id(0);                                                                     \
    if (LANE == 0) is_done = 1;                                                                              \
    MEET();                                                                                                  \
    algorithm((Member){a_data + number * a_stride, b_data + number * b_stride, a, b,                         \
                       matrix_in(x_data + number * x_stride, x), matrix_in(y_data + number * y_stride, y),   \
                       value_data + values.offset + number * value_stride, values.rows,                      \
                       scratch + number * scratch_stride, band, span, &is_done});                            \
    MEET();                                                                                                  \
    if (LANE == 0) verdict_data[verdict.offset + number * verdict_stride] = is_done;                         \
  }

// As in core/stack/kernels.cpp and core/stack/stack.hpp.
#define NARROW_ORDER 32
#define LARGEST_ORDER 512

// Small members have a kernel of their own, with fewer lanes. `band_rows` is of reals for each column.
#if MOST_LANES > NARROW_ORDER
#define NARROW_KERNEL STACK_KERNEL
#else
#define NARROW_KERNEL(name, algorithm, lanes, band_reals)
#endif

#define STACK_KERNELS(algorithm, band_rows)                                                  \
  NARROW_KERNEL(algorithm##_narrow, algorithm, NARROW_ORDER, 1 + NARROW_ORDER * (band_rows)) \
  STACK_KERNEL(algorithm##_wide, algorithm, MOST_LANES, 1 + LARGEST_ORDER * (band_rows))
