// What eigenvalues and singular values share within one member of a stack. It is scaled by itself, reduced to
// two diagonals by reflectors, and made diagonal by QR sweeps. One lane takes a sweep down the band, and then
// all of them apply its rotations to the vectors.

#define WIDEST_SPREAD 5  // As narrow_spread in core/lapack/grading.hpp, which gives the reason.
#define BAND_ROWS 6

// Row k of a list of rotations mixes columns k and k + 1.
typedef struct {
  local Real* cosines;
  local Real* sines;
} Rotations;

typedef struct {
  int order;
  local Real* diagonal;
  local Real* beside;
  Rotations left, right;
} Band;

INLINE Band band_in(local Real* reals, int n) {
  return (Band){n, reals, reals + n, {reals + 2 * n, reals + 3 * n}, {reals + 4 * n, reals + 5 * n}};
}

// It turns (f, g) into (length, 0).
typedef struct {
  Real cosine, sine, length;
} Rotation;

INLINE Rotation rotation_for(Real f, Real g, Rotations list, int row) {
  const Real unit =
      fmax(fabs(f), fabs(g)) < BY_PRECISION(0x1p-45f, 0x1p-400) ? BY_PRECISION(0x1p96f, 0x1p700) : 1;
  const Real length = sqrt((f * unit) * (f * unit) + (g * unit) * (g * unit));
  const Rotation turn = {g == 0 ? 1 : f * unit / length, g == 0 ? 0 : g * unit / length,
                         g == 0 ? f : length / unit};
  list.cosines[row] = turn.cosine;
  list.sines[row] = turn.sine;
  return turn;
}

// A sweep changes the rows of the band from `first` to `last`. Those below are finished.
typedef struct {
  int first, last;
} Span;

INLINE Span sweep(Band band, int last);

// Returns that of the largest element. `sizes` has room for a number for each row.
INLINE int exponent_if_rows_are_even(Member member, bool across, global Real* sizes) {
  const int rows = across ? member.a.cols : member.a.rows;
  const int cols = across ? member.a.rows : member.a.cols;
  FOR_OWN(i, 0, rows) {
    int own = NO_EXPONENT;
    for (int j = 0; j < cols; ++j) {
      const Value value = element(member.a_data, member.a, across ? j : i, across ? i : j);
      own = max(own, exponent_of(value));
      decline_if(member, !is_finite(value));
    }
    sizes[i] = own;
  }
  MEET();
  int largest = NO_EXPONENT, nonzero = 0, large = 0;
  for (int i = 0; i < rows; ++i) largest = max(largest, (int)sizes[i]);
  for (int i = 0; i < rows; ++i) {
    nonzero += sizes[i] != NO_EXPONENT;
    large += sizes[i] >= largest - WIDEST_SPREAD;
  }
  decline_if(member, large < min(nonzero, cols));
  MEET();
  return largest == NO_EXPONENT ? 0 : largest;
}

// Makes W a copy of A that is divided by two to the returned exponent. A member that is graded, or is not all
// finite, is declined. It becomes zeros, which take no time.
INLINE int copy_if_even(Member member, Matrix w) {
  int exponent = 0;
  for (int across = 0; across < (member.a.mirror ? 1 : 2); ++across)
    exponent = exponent_if_rows_are_even(member, across, (global Real*)w.data);
  FOR_OWN(index, 0, w.rows * w.cols) {
    const Value value = element(member.a_data, member.a, index / w.cols, index % w.cols);
    w.data[index] = *member.is_done ? shifted(value, -exponent) : ZERO;
  }
  MEET();
  return exponent;
}

INLINE void reverse(local Real* list, int count) {
  FOR_OWN(i, 0, count / 2) {
    const Real first = list[i];
    list[i] = list[count - 1 - i];
    list[count - 1 - i] = first;
  }
}

// Sweeps keep the digits of a band's small end only if they begin at its large one. This tells them apart as
// LAPACK does, so the same values keep theirs. Returns whether it has reversed the band.
INLINE bool put_large_end_first(Band band) {
  const int n = band.order;
  MEET();
  const bool is_rising = fabs(band.diagonal[n - 1]) > fabs(band.diagonal[0]);
  MEET();
  reverse(band.diagonal, is_rising ? n : 0);
  reverse(band.beside, is_rising ? n - 1 : 0);
  return is_rising;
}

// The vectors of the band, by columns. There may be none.
typedef struct {
  global Real* data;
  int order;
} Vectors;

INLINE Vectors unit_vectors(global Real* data, int order, bool is_reversed) {
  FOR_OWN(index, 0, order * order) {
    const int row = index % order;
    data[index] = index / order == (is_reversed ? order - 1 - row : row) ? 1 : 0;
  }
  return (Vectors){data, order};
}

INLINE void rotate_vectors(Vectors vectors, Rotations list, Span span) {
  const int n = vectors.order;
  FOR_OWN(i, 0, span.first < span.last ? n : 0) {
    global Real* row = vectors.data + i;
    Real carried = row[span.first * n];
    for (int first = span.first; first < span.last; first += 4) {
      Real next[4];
      UNROLLED for (int u = 0; u < 4; ++u) next[u] = row[min(first + u + 1, span.last) * n];
      UNROLLED for (int u = 0; u < 4; ++u) {
        const int k = first + u;
        if (k < span.last) {
          row[k * n] = list.cosines[k] * carried + list.sines[k] * next[u];
          carried = list.cosines[k] * next[u] - list.sines[k] * carried;
        }
      }
    }
    row[span.last * n] = carried;
  }
}

// A member that resists is declined.
INLINE void diagonalise(Member member, Band band, Vectors left, Vectors right) {
  MEET();
  int sweeps_left = 20 * band.order;
  do {
    if (LANE == 0) {
      const bool is_first = sweeps_left == 20 * band.order;
      const Span swept = sweep(band, is_first ? band.order - 1 : member.span[1]);
      member.span[0] = swept.first;
      member.span[1] = swept.last;
    }
    MEET();
    const Span span = {member.span[0], member.span[1]};
    rotate_vectors(left, band.left, span);
    rotate_vectors(right, band.right, span);
    decline_if(member, span.last > 0 && sweeps_left == 1);
    sweeps_left = span.last > 0 ? sweeps_left - 1 : 0;
    MEET();
  } while (sweeps_left > 0);
}

// Gives column `to` of a result the vector `from`, times `factor`, and zeros below that.
INLINE void place_vector(Matrix result, int to, Vectors vectors, int from, Real factor) {
  for (int i = 0; i < (vectors.order > 0 ? result.rows : 0); ++i)
    AT(result, i, to) =
        i < vectors.order ? ONE * (factor * vectors.data[from * vectors.order + i]) + ZERO : ZERO;
}

// Stores a value in its place in the order, and returns that. Singular values fall, and the others rise.
INLINE int place_value(Member member, Band band, int k, bool is_singular, int exponent) {
  const Real key = is_singular ? -fabs(band.diagonal[k]) : band.diagonal[k];
  int place = 0;
  for (int other = 0; other < band.order; ++other) {
    const Real rival = is_singular ? -fabs(band.diagonal[other]) : band.diagonal[other];
    place += rival < key || (rival == key && other < k);
  }
  const Real value = ldexp(is_singular ? -key : key, exponent);
  member.values[place] = value;
  decline_if(member, !isfinite(value));
  return place;
}
