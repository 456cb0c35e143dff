// The epilogue of a product in floating point: C = alpha sum + beta C. See gemm_tile.cl.

#define ON_RESIDUES 0
#define Sum Real
typedef Output Result;

#define EPILOGUE_PARAMETERS Factor alpha, Factor beta, global const Signals *signals, Alarm alarm
#define IS_IDLE stands_down(signals, alarm)

#if COMPLEX
#define value_at(r, s) (Value)(sum_at(2 * (r), s), sum_at(2 * (r) + 1, s))
#else
#define value_at sum_at
#endif

// A column's loads all precede its stores, to overlap.
#define WRITE_TILE(row_count, col_count)                                                    \
  UNROLLED for (int s = 0; s < (col_count); ++s) {                                          \
    global Output* column = tile.c + col_at(s) * tile.col_stride;                           \
    Value old[(row_count) / ROWS_PER_VALUE];                                                \
    UNROLLED for (int r = 0; r < (row_count) / ROWS_PER_VALUE; ++r) {                       \
      const int i = row_at(r * ROWS_PER_VALUE) / ROWS_PER_VALUE;                            \
      old[r] = present(beta) && holds(tile, i, col_at(s)) ? widen_output(column[i]) : ZERO; \
    }                                                                                       \
    UNROLLED for (int r = 0; r < (row_count) / ROWS_PER_VALUE; ++r) {                       \
      const int i = row_at(r * ROWS_PER_VALUE) / ROWS_PER_VALUE;                            \
      const Value kept = scale(beta, on_tile(tile, i, col_at(s), old[r]));                  \
      const Value value = on_tile(tile, i, col_at(s), scale(alpha, value_at(r, s)) + kept); \
      if (holds(tile, i, col_at(s))) column[i] = narrow(value);                             \
    }                                                                                       \
  }
