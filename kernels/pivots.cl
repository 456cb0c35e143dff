// Choosing the pivot of a column, among all the rows of a work-group.

typedef struct {
  Real key;
  int row;
} Candidate;

#define NO_CANDIDATE ((Candidate){-2, INT_MAX})

// As in i?amax, a NaN wins if it comes first, and otherwise never.
INLINE Candidate candidate(Value value, int row, int step) {
  const Real size = magnitude(value);
  return (Candidate){!isnan(size) ? size : row == step ? (Real)INFINITY : -1, row};
}

INLINE Candidate better(Candidate a, Candidate b) {
  const bool second = (b.key > a.key) | ((b.key == a.key) & (b.row < a.row));
  return (Candidate){second ? b.key : a.key, second ? b.row : a.row};
}

#define FAN (GROUP_SIZE < 8 ? 1 : 8)

// Of at most FAN, in pairs.
INLINE Candidate best_of(local const Candidate* first, int stride, int count) {
  Candidate some[FAN];
  UNROLLED for (int k = 0; k < count; ++k) some[k] = first[k * stride];
  UNROLLED for (int apart = 1; apart < FAN; apart *= 2) {
    UNROLLED for (int k = 0; k + apart < count; k += 2 * apart) some[k] = better(some[k], some[k + apart]);
  }
  return some[0];
}

INLINE void narrow_down(local Candidate* all, int count) {
  if (get_local_id(0) < count / FAN) all[get_local_id(0)] = best_of(all + get_local_id(0), count / FAN, FAN);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A work-group has at most FAN cubed items. It must meet again before it next uses `all`.
INLINE Candidate best_of_group(Candidate own, local Candidate* all) {
  const int rounds = (GROUP_SIZE > FAN) + (GROUP_SIZE > FAN * FAN);
  all[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (rounds > 0) narrow_down(all, GROUP_SIZE);
  if (rounds > 1) narrow_down(all, GROUP_SIZE / FAN);
  return best_of(all, 1, GROUP_SIZE >> 3 * rounds);
}

// Row `pivot` has taken the place of row `row`, and both count from 0. A pivot takes `words` ints.
INLINE void note_pivot(global int* list_data, View list, int words, int row, int pivot, Value value,
                       volatile global Status* status) {
  global int* entry = list_data + address(list, row, 0) * words;
  entry[words - 1] = 0;
  entry[0] = pivot + 1;
  if (is_zero(value) && atomic_cmpxchg(&status->info, 0, row + 1) > row + 1)
    atomic_min(&status->info, row + 1);
}
