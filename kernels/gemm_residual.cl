// The epilogue of a product of residues: slice t is the product modulo the t-th modulus. See gemm_tile.cl.
// The results are padded to whole tiles, and their view counts bytes.

#define ON_RESIDUES 1
#define Sum int
typedef uchar Result;

#define EPILOGUE_PARAMETERS global const Basis* basis
#define IS_IDLE (tile.slice >= basis->count)

#define WRITE_TILE(row_count, col_count)                                                      \
  const Divisor divisor = basis->moduli[tile.slice].divisor;                                  \
  UNROLLED for (int s = 0; s < (col_count); ++s) {                                            \
    UNROLLED for (int r = 0; r < (row_count); r += 2) {                                       \
      *(global uchar2*)(tile.c + col_at(s) * tile.col_stride + row_at(r)) =                   \
          (uchar2)(residue_of(sum_at(r, s), divisor), residue_of(sum_at(r + 1, s), divisor)); \
    }                                                                                         \
  }
