// The second half of an emulated product: each exact sum from its residues, rounded once, in integers.

// The double nearest to `leading` times 2^(exponent - 62). Bit 62 of that is its highest, and bit 0 is set if
// anything was cut off.
INLINE ulong rounded_bits(ulong leading, int exponent) {
  if (exponent > 1023) return 0x7ffUL << 52;
  const int dropped = 10 + max(0, -1022 - exponent);
  if (dropped > 63) return 0;
  const ulong kept = (leading + (1UL << (dropped - 1)) - 1 + (leading >> dropped & 1)) >> dropped;
  return ((ulong)max(exponent + 1022, 0) << 52) + kept;
}

// Of a number in two's complement, times 2^scale.
INLINE Real nearest_double(uint words[WORDS], int scale) {
  const ulong is_negative = words[WORDS - 1] >> 31;
  ulong carry = is_negative;
  int top = -1;
  UNROLLED for (int w = 0; w < WORDS; ++w) {
    carry += is_negative ? ~words[w] : words[w];
    words[w] = (uint)carry;
    carry >>= 32;
    if (words[w] != 0) top = w;
  }
  if (top < 0) return 0;
  ulong high = 0, low = 0;
  uint rest = 0;
  UNROLLED for (int w = 0; w < WORDS; ++w) {
    if (w == top || w == top - 1) high |= (ulong)words[w] << 32 * (w - top + 1);
    if (w == top - 2) low = words[w];
    if (w < top - 2) rest |= words[w];
  }
  const int zeros = clz(high);
  high = high << zeros | low << zeros >> 32;
  const bool is_cut = (high & 1) != 0 || (uint)(low << zeros) != 0 || rest != 0;
  return as_double(rounded_bits(high >> 1 | is_cut, 32 * top + 31 - zeros + scale) | is_negative << 63);
}

// The sum of each residue times its cofactor differs from the number by the multiple of M that is nearest. So
// many of its words as `used` hold it.
INLINE void add_cofactors(uint words[WORDS], int used, global const uchar* residues, long plane_stride,
                          global const Basis* basis) {
  ulong sums[WORDS] = {0};
  uint quotient = 1 << (FRACTION_BITS - 1);
  _Pragma("unroll 4") for (int t = 0; t < basis->count; ++t) {
    global const Modulus* entry = &basis->moduli[t];
    const uint residue = residues[t * plane_stride];
    quotient += residue * (entry->divisor.reciprocal >> (32 - FRACTION_BITS));
    UNROLLED for (int w = 0; w < WORDS; ++w) sums[w] += w < used ? (ulong)residue * entry->cofactor[w] : 0;
  }
  ulong carry = 0;
  UNROLLED for (int w = 0; w < WORDS; ++w) {
    carry += sums[w] + (ulong)(quotient >> FRACTION_BITS) * basis->negated_product[w];
    words[w] = w < used ? (uint)carry : (int)words[used - 1] >> 31;
    carry >>= 32;
  }
}

// M has at most a byte for each modulus.
INLINE Real from_residues(global const uchar* residues, long plane_stride, global const Basis* basis,
                          int scale) {
  uint words[WORDS];
  if (basis->count <= 2 * WORDS) {
    add_cofactors(words, WORDS / 2, residues, plane_stride, basis);
  } else {
    add_cofactors(words, WORDS, residues, plane_stride, basis);
  }
  return nearest_double(words, scale);
}

// C = alpha S + beta C, where `planes` is the view of S modulo the first modulus.
KERNEL(GROUP_SIZE)
rebuild(global const uchar* restrict residues, View planes, long plane_stride,
        global const Basis* restrict basis, global Output* c_data, View c, Factor alpha, Factor beta) {
  const long j = item_index() / c.rows;
  const long i = item_index() - j * c.rows;
  if (basis->count == 0 || j >= c.cols || !is_stored(c, i, j)) return;
  const int scale = extents_of(basis)[i].low + extents_of(basis)[c.rows + j].low;
  global const uchar* first = residues + address(planes, i, j);
#if COMPLEX
  const Value sum = (Value)(from_residues(first, plane_stride, basis, scale),
                            from_residues(first + 1, plane_stride, basis, scale));
#else
  const Value sum = from_residues(first, plane_stride, basis, scale);
#endif
  update(c_data, c, i, j, alpha, sum, beta);
}
