// The residue number system of an emulated product. core/blas/emulated_gemm.cpp describes the method.

#define MOST_MODULI 32
#define ELEMENT_BYTES 15  // An element, as an integer, has at most so many, and one more for its sign.
#define WORDS 8           // A sum has at most so many of 32 bits.
#define FRACTION_BITS 24

typedef struct {
  uint modulus;
  uint reciprocal;  // Times 2^32, rounded down.
  uint bias;        // A multiple of the modulus that makes any sum positive.
} Divisor;

// M is the product of the moduli that are in use.
typedef struct {
  uint4 weights[2];      // Of each byte in the right factor, and in the left divided by the cofactor.
  uint cofactor[WORDS];  // M over the modulus.
  Divisor divisor;
} Modulus;

typedef struct {
  int count;  // Zero if the product is left to the native kernels.
  uint negated_product[WORDS];
  Modulus moduli[MOST_MODULI];
} Basis;

// The elements of a row are multiples of 2^low, and less than 2^top in size.
typedef struct {
  int top, low;
} Extent;

// Those of the left factor's rows follow the basis, and then those of the right one's.
INLINE global Extent* extents_of(global const Basis* basis) { return (global Extent*)(basis + 1); }

// From 0 up, of a number whose size is at most 2^30.
INLINE uint residue_of(int number, Divisor divisor) {
  const uint positive = (uint)number + divisor.bias;
  const uint nearly = positive - mul_hi(positive, divisor.reciprocal) * divisor.modulus;
  return min(nearly, nearly - divisor.modulus);
}
