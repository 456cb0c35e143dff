// Reading and writing matrices through views. core/kernel_arguments.hpp lays the structures out alike.

#define MIRROR_CONJUGATE 2
#define DIAGONAL_UNIT 1
#define DIAGONAL_REAL 2

// Element (i, j) lies on diagonal i - j + shift, and is stored if that is between -above and below.
typedef struct {
  long offset, row_stride, col_stride;
  long rows, cols;
  long shift, below, above;
  int mirror, diagonal, conjugated, skips_zeros;
} View;

INLINE long address(View view, long i, long j) {
  return view.offset + i * view.row_stride + j * view.col_stride;
}

INLINE bool on_diagonal(View view, long i, long j) { return i - j + view.shift == 0; }

INLINE bool is_stored(View view, long i, long j) {
  const long diagonal = i - j + view.shift;
  return diagonal <= view.below && -diagonal <= view.above;
}

// Whether every element of the block at (i, j) is stored, and means what it says.
INLINE bool is_dense(View view, long i, long j, long rows, long cols) {
  const long lowest = i + rows - 1 - j + view.shift;
  const long highest = i - (j + cols - 1) + view.shift;
  return i + rows <= view.rows && j + cols <= view.cols && lowest <= view.below && -highest <= view.above &&
         (!view.diagonal || highest > 0 || lowest < 0);
}

// The columns of row i that are not zero by structure.
INLINE long first_nonzero(View view, long i) {
  return max(0L, i + view.shift - (view.mirror ? max(view.below, view.above) : view.below));
}

INLINE long end_of_nonzeros(View view, long i) {
  return min(view.cols, i + view.shift + (view.mirror ? max(view.below, view.above) : view.above) + 1);
}

INLINE Value as_viewed(View view, Value stored) { return view.conjugated ? conjugate(stored) : stored; }

INLINE Value dense_element(global const Input* data, View view, long i, long j) {
  return as_viewed(view, widen_input(data[address(view, i, j)]));
}

INLINE Value element(global const Input* data, View view, long i, long j) {
  if (view.diagonal && on_diagonal(view, i, j)) {
    return view.diagonal == DIAGONAL_UNIT ? ONE : real_only(dense_element(data, view, i, j));
  }
  const bool stored = is_stored(view, i, j);
  const long row = stored ? i : j - view.shift;
  const long col = stored ? j : i + view.shift;
  if (!stored && !(view.mirror && is_stored(view, row, col))) return ZERO;
  const Value value = dense_element(data, view, row, col);
  return !stored && view.mirror == MIRROR_CONJUGATE ? conjugate(value) : value;
}

// Whether the reference passes over this element. It never does so on the diagonal of a triangle.
INLINE bool is_skipped(View view, long i, long j, Value value) {
  return view.skips_zeros && is_zero(value) && !(min(view.below, view.above) == 0 && on_diagonal(view, i, j));
}

// What C holds at (i, j), as far as it is to be kept.
INLINE Value old_value(Output stored, View c, long i, long j) {
  const Value value = widen_output(stored);
  return COMPLEX && c.diagonal == DIAGONAL_REAL && on_diagonal(c, i, j) ? real_only(value) : value;
}

INLINE Output new_value(Value value, View c, long i, long j) {
  return narrow(COMPLEX && c.diagonal == DIAGONAL_REAL && on_diagonal(c, i, j) ? real_only(value) : value);
}

// C(i, j) = alpha sum + beta C(i, j).
INLINE void update(global Output* data, View c, long i, long j, Factor alpha, Value sum, Factor beta) {
  global Output* target = data + address(c, i, j);
  const Value old = present(beta) ? old_value(*target, c, i, j) : ZERO;
  *target = new_value(combine(alpha, sum, beta, old), c, i, j);
}

// What the kernels of one product tell each other, so that the host can launch them all without waiting.
//
// The zeros of a triangle, and those that the reference skips, only matter beside an Inf or a NaN. Packing
// raises the alarm when it meets one, by storing the product's ticket; then by_definition runs in place of
// the fast kernels. A product that skips nothing has ticket 0.
typedef struct {
  uint emulated_products;
  int is_emulated;  // The last product that emulation was offered.
  int raised_ticket;
} Signals;

typedef struct {
  int ticket;
  int follows_emulation;
} Alarm;

INLINE bool is_done(global const Signals* signals, Alarm alarm) {
  return alarm.follows_emulation && signals->is_emulated;
}

INLINE bool alarm_raised(global const Signals* signals, Alarm alarm) {
  return alarm.ticket != 0 && signals->raised_ticket == alarm.ticket;
}

INLINE bool stands_down(global const Signals* signals, Alarm alarm) {
  return is_done(signals, alarm) || alarm_raised(signals, alarm);
}
