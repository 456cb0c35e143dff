// The eigenvectors of a Schur form T, by substitution. A real T has a standard block of two rows for each
// pair of conjugate eigenvalues, whose two vectors are the real and imaginary parts of one.

#define T(i, j) t_data[address(t, i, j)]

// No element of a vector grows much past two to this, so that no product with T overflows.
#define MOST_EXPONENT BY_PRECISION(30, 200)

INLINE Complex as_complex(Value value) { return (Complex)(real_part(value), imaginary_part(value)); }
INLINE Real size_of(Complex z) { return fabs(z.x) + fabs(z.y); }
INLINE Complex complex_shifted(Complex z, int exponent) {
  return (Complex)(ldexp(z.x, exponent), ldexp(z.y, exponent));
}
INLINE int exponent_of_size(Real size) { return exponent_of(ONE * size); }

INLINE bool ends_a_block(global const Value* t_data, View t, int i) {
  return !COMPLEX && i > 0 && i < t.rows && !is_zero(T(i, i - 1));
}

// Where one vector lies. The imaginary parts of a real matrix's lie `beside` further on, or else that is
// zero.
typedef struct {
  global Value* data;
  long stride, beside;
} Vector;

INLINE Complex element_of(Vector x, long i) {
  const Complex own = as_complex(x.data[i * x.stride]);
  return x.beside != 0 ? (Complex)(own.x, real_part(x.data[i * x.stride + x.beside])) : own;
}

INLINE void set_element(Vector x, long i, Complex z) {
#if COMPLEX
  x.data[i * x.stride] = z;
#else
  x.data[i * x.stride] = z.x;
  if (x.beside != 0) x.data[i * x.stride + x.beside] = z.y;
#endif
}

// What is left for row i, once the elements from `first` up to `end` are known.
INLINE Complex rest_of_row(global const Value* t_data, View t, Vector x, int i, int first, int end) {
  Complex rest = element_of(x, i);
  for (int l = first; l < end; ++l) {
#if COMPLEX
    rest -= multiply(T(i, l), element_of(x, l));
#else
    rest -= T(i, l) * element_of(x, l);
#endif
  }
  return rest;
}

// Scales the vector down if a quotient of these sizes would be too large, and returns the exponent of that.
INLINE int make_room(Vector x, int length, Real rest, Real pivot) {
  const int excess = exponent_of_size(rest) - exponent_of_size(pivot);
  if (excess <= MOST_EXPONENT) return 0;
  for (int i = 0; i < length; ++i) set_element(x, i, complex_shifted(element_of(x, i), -excess));
  return -excess;
}

// A repeated eigenvalue is moved by no more than its rounding.
INLINE Complex at_least(Real least, Complex pivot) {
  return size_of(pivot) < least ? (Complex)(least, 0) : pivot;
}

#define SWAP(a, b)          \
  {                         \
    const Complex held = a; \
    a = b, b = held;        \
  }

// Y has a vector in each row, and starts as zeros. A work-item finds one vector's elements from `first` up to
// `end`. Products have subtracted what its later ones add to those rows. The last three arguments are the
// Rounding of core/lapack/eigenvectors.hpp.
KERNEL(GROUP_SIZE)
substitute(global const Value* t_data, View t, global Value* y_data, View y, int first, int end,
           int first_rounded, int end_of_rounded, int exponent) {
  const int j = first + item_index();
  if (j >= t.rows || ends_a_block(t_data, t, j)) return;
  const bool is_pair = ends_a_block(t_data, t, j + 1);
  const int length = j + (is_pair ? 2 : 1), known_end = min(length, end);
  const Vector x = {y_data + address(y, j, 0), y.col_stride, is_pair ? y.row_stride : 0};
  Complex value = as_complex(T(j, j));
  if (is_pair) {
    const Real above = real_part(T(j, j + 1)), below = real_part(T(j + 1, j));
    const bool leads = fabs(above) >= fabs(below);
    value.y = sqrt(fabs(above)) * sqrt(fabs(below));
    if (j < end) {
      set_element(x, j, (Complex)(leads ? 1 : -value.y / below, 0));
      set_element(x, j + 1, (Complex)(0, leads ? value.y / above : 1));
    }
  } else if (j < end) {
    set_element(x, j, (Complex)(1, 0));
  }
  const Real least_if_exact = fmax(EPSILON * size_of(value), LEAST_NORMAL / EPSILON);
  const Real least_if_rounded = fmax(least_if_exact, ldexp(EPSILON, exponent));
  for (int i = min(j, end) - 1; i >= first; --i) {
    const Real least = first_rounded <= i && i < end_of_rounded ? least_if_rounded : least_if_exact;
    Complex rest = rest_of_row(t_data, t, x, i, i + 1, known_end);
    Complex d = as_complex(T(i, i)) - value;
    if (!ends_a_block(t_data, t, i)) {
      d = at_least(least, d);
      const int shift = make_room(x, length, size_of(rest), size_of(d));
      set_element(x, i, complex_quotient(complex_shifted(rest, shift), d));
      continue;
    }
    // The rows (a b) and (c d), with the largest element brought to a.
    Complex upper = rest_of_row(t_data, t, x, i - 1, i + 1, known_end);
    Complex a = as_complex(T(i - 1, i - 1)) - value, b = as_complex(T(i - 1, i)), c = as_complex(T(i, i - 1));
    if (fmax(size_of(c), size_of(d)) > fmax(size_of(a), size_of(b))) {
      SWAP(a, c) SWAP(b, d) SWAP(upper, rest)
    }
    const bool swaps_columns = size_of(b) > size_of(a);
    if (swaps_columns) {
      SWAP(a, b) SWAP(c, d)
    }
    a = at_least(least, a);
    const Complex ratio = complex_quotient(c, a);
    d = at_least(least, d - complex_product(ratio, b));
    rest -= complex_product(ratio, upper);
    const int shift = make_room(x, length, fmax(size_of(upper), size_of(rest)), fmin(size_of(a), size_of(d)));
    const Complex second = complex_quotient(complex_shifted(rest, shift), d);
    set_element(x, swaps_columns ? i - 1 : i, second);
    set_element(
        x, swaps_columns ? i : i - 1,
        complex_quotient(complex_shifted(upper, shift), a) - complex_product(complex_quotient(b, a), second));
    --i;
  }
}

typedef struct {
  Real squares, peak;
  int place;
} Extent;

INLINE Extent joined(Extent a, Extent b) {
  return (Extent){a.squares + b.squares, fmax(a.peak, b.peak), b.peak > a.peak ? b.place : a.place};
}

// Row i of the result is the row of V that the list names for it, times two to the list's exponent. Each
// vector then gets a length of one, and a complex one gets a real element where it is largest. A work-group
// takes a column. If the result is complex and V is not, a pair becomes a vector and its conjugate.
KERNEL(GROUP_SIZE)
normalise(global Real* to_data, View to, int is_complex, global Value* v_data, View v,
          global const Value* t_data, View t, global const Real* list_data, View list) {
  local int largest;
  local Extent extents[GROUP_SIZE];
  const int item = get_local_id(0), j = get_group_id(0);
  const int rows = ends_a_block(t_data, t, j) ? 0 : v.rows;
  const bool is_pair = ends_a_block(t_data, t, j + 1);
  const Vector x = {v_data + address(v, 0, j), v.row_stride, is_pair ? v.col_stride : 0};
#define GIVEN(i) element_of(x, (long)list_data[address(list, i, 0)])
#define SHIFT(i) (int)list_data[address(list, i, 1)]
  if (item == 0) largest = NO_EXPONENT;
  barrier(CLK_LOCAL_MEM_FENCE);
  int own = NO_EXPONENT;
  for (int i = item; i < rows; i += GROUP_SIZE)
    own = max(own, exponent_of_size(size_of(GIVEN(i))) + SHIFT(i));
  atomic_max(&largest, own);
  barrier(CLK_LOCAL_MEM_FENCE);
  Extent extent = {0, 0, 0};
  for (int i = item; i < rows; i += GROUP_SIZE) {
    const Complex z = complex_shifted(GIVEN(i), SHIFT(i) - largest);
    const Real square = z.x * z.x + z.y * z.y;
    extent = joined(extent, (Extent){square, square, i});
  }
  extents[item] = extent;
  for (int gap = 1; gap < GROUP_SIZE; gap *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % (2 * gap) == 0 && item + gap < GROUP_SIZE)
      extents[item] = joined(extents[item], extents[item + gap]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  extent = extents[0];
  const Complex peak = complex_shifted(GIVEN(extent.place), SHIFT(extent.place) - largest);
  const Complex factor =
      (COMPLEX || is_pair ? (Complex)(peak.x, -peak.y) / sqrt(extent.peak) : (Complex)(1, 0)) /
      sqrt(extent.squares);
  for (int i = item; i < rows; i += GROUP_SIZE) {
    Complex z = complex_product(complex_shifted(GIVEN(i), SHIFT(i) - largest), factor);
    if (i == extent.place || !(COMPLEX || is_pair)) z.y = 0;
    if (is_complex) {
      vstore2(z, address(to, i, j), to_data);
      if (is_pair) vstore2((Complex)(z.x, -z.y), address(to, i, j + 1), to_data);
    } else {
      to_data[address(to, i, j)] = z.x;
      if (is_pair) to_data[address(to, i, j + 1)] = z.y;
    }
  }
}
