// The first half of an emulated product: measuring the factors, choosing the moduli, and packing the
// residues. A factor comes with its depth along the columns, and becomes real as in pad.cl. Doubles are read
// as bits, since the devices that gain are slow at any arithmetic on them.

#define ROW_SPAN (COMPLEX && is_left ? 2 : 1)
#define COL_SPAN (COMPLEX ? 2 : 1)
#define RUN 8  // Residues in a packed element.

#define EMPTY_EXTENT ((Extent){NO_EXPONENT, -NO_EXPONENT})
#define TOP_OF_NO_NUMBER (1 << 20)

INLINE int exponent_field(ulong bits) { return bits >> 52 & 0x7ff; }

// A finite double's size is its significand times two to the power of its last place.
INLINE ulong significand_of(ulong bits) {
  return (bits & ((1UL << 52) - 1)) | (ulong)(exponent_field(bits) != 0) << 52;
}

INLINE int last_place_of(ulong bits) { return max(exponent_field(bits), 1) - 1075; }

INLINE Extent including(Extent extent, Real number) {
  const ulong bits = as_ulong(number);
  const ulong significand = significand_of(bits);
  if (significand == 0) return extent;
  const int top =
      exponent_field(bits) == 0x7ff ? TOP_OF_NO_NUMBER : last_place_of(bits) + 64 - (int)clz(significand);
  const int low = last_place_of(bits) + 63 - (int)clz(significand & -significand);
  return (Extent){max(extent.top, top), min(extent.low, low)};
}

KERNEL(GROUP_SIZE) clear_extents(global Basis* basis, int rows) {
  if (item_index() < rows) extents_of(basis)[item_index()] = EMPTY_EXTENT;
}

KERNEL(GROUP_SIZE) measure(global const Input* data, View view, global Basis* basis, int first_extent) {
  local Value tile[TILE_SIZE * TILE_PITCH];
  const uint row_tiles = (view.rows + TILE_SIZE - 1) / TILE_SIZE;
  const int row = (uint)get_group_id(0) % row_tiles * TILE_SIZE;
  read_tile(tile, data, view, row, (uint)get_group_id(0) / row_tiles * TILE_SIZE);
  Extent extent = EMPTY_EXTENT;
  FOR_ITEM_COLS(j) {
    const Value value = tile[j * TILE_PITCH + item_row()];
    extent = including(including(extent, real_part(value)), imaginary_part(value));
  }
  if (extent.top == NO_EXPONENT) return;
  global Extent* whole = extents_of(basis) + first_extent + row + item_row();
  atomic_max(&whole->top, extent.top);
  atomic_min(&whole->low, extent.low);
}

// The largest that are coprime and fit a byte.
constant ushort all_moduli[MOST_MODULI] = {256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223,
                                           217, 211, 199, 197, 193, 191, 181, 179, 173, 167, 163,
                                           157, 151, 149, 139, 137, 131, 127, 113, 109, 107};

// M must pass twice the largest sum, by enough for `rebuild` to round its quotient safely. Zero if it cannot.
INLINE int count_moduli(int left_bits, int right_bits, int depth, int least, int most) {
  if (max(left_bits, right_bits) > 8 * ELEMENT_BYTES) return 0;
  float missing_bits = left_bits + right_bits + log2((float)depth) + 1.1f;
  for (int count = 1; count <= most; ++count) {
    missing_bits -= log2((float)all_moduli[count - 1]);
    if (missing_bits <= 0 && count >= least) return count;
  }
  return 0;
}

// `factor`, times the first `count` moduli but the one that is `omitted`, in two's complement.
INLINE void store_product(global uint* result, int factor, int count, int omitted) {
  uint words[WORDS];
  UNROLLED for (int w = 0; w < WORDS; ++w) words[w] = w == 0 ? factor : factor >> 31;
  for (int t = 0; t < count; ++t) {
    ulong carry = 0;
    UNROLLED for (int w = 0; w < WORDS; ++w) {
      carry += (ulong)words[w] * (t == omitted ? 1 : all_moduli[t]);
      words[w] = (uint)carry;
      carry >>= 32;
    }
  }
  UNROLLED for (int w = 0; w < WORDS; ++w) result[w] = words[w];
}

INLINE void describe_modulus(global Modulus* entry, int number, int count) {
  const uint modulus = all_moduli[number];
  const Divisor divisor = {modulus, UINT_MAX / modulus, ((1u << 30) / modulus + 1) * modulus};
  entry->divisor = divisor;
  store_product(entry->cofactor, 1, count, number);
  uint cofactor = 1;
  for (int t = 0; t < count; ++t)
    cofactor = residue_of(cofactor * (t == number ? 1 : all_moduli[t]), divisor);
  uint inverse = 1;
  while (residue_of(cofactor * inverse, divisor) != 1) ++inverse;
  for (int is_left = 0; is_left < 2; ++is_left) {
    global uchar* weights = (global uchar*)&entry->weights[is_left];
    int weight = is_left ? inverse : 1;
    for (int byte = 0; byte < ELEMENT_BYTES; ++byte, weight = residue_of(weight << 8, divisor))
      weights[byte] = weight;
    weights[ELEMENT_BYTES] = residue_of(-weight, divisor);
  }
}

// One work-group.
KERNEL(GROUP_SIZE)
choose_moduli(global Basis* basis, int left_rows, int right_rows, int depth, int least, int most,
              global Signals* signals, Alarm alarm) {
  local int bits[2];
  const int item = get_local_id(0);
  if (item == 0) bits[0] = bits[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int2 widest = 0;
  for (int row = item; row < left_rows + right_rows; row += GROUP_SIZE) {
    const int width = extents_of(basis)[row].top - extents_of(basis)[row].low;
    widest = max(widest, row < left_rows ? (int2)(width, 0) : (int2)(0, width));
  }
  atomic_max(&bits[0], widest.x);
  atomic_max(&bits[1], widest.y);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int count = count_moduli(bits[0], bits[1], depth, least, most);
  for (int t = item; t < count; t += GROUP_SIZE) describe_modulus(&basis->moduli[t], t, count);
  if (item != 0) return;
  basis->count = count;
  store_product(basis->negated_product, -1, count, -1);
  signals->is_emulated = count > 0;
  signals->emulated_products += count > 0;
}

// Element (i, l) of the real form of a tile.
INLINE ulong real_bits(local const Value* tile, int i, int l, bool is_left) {
  const Value value = tile[l / COL_SPAN * TILE_PITCH + i / ROW_SPAN];
  const bool is_imaginary = i % ROW_SPAN != l % COL_SPAN;
  const ulong bits = as_ulong(is_imaginary ? imaginary_part(value) : real_part(value));
  return bits ^ (ulong)(is_imaginary && is_left && i % ROW_SPAN == 0) << 63;
}

// The double over 2^low, in two's complement. Its last byte is one if it is negative.
INLINE uint4 bytes_of(ulong bits, int low) {
  const ulong significand = significand_of(bits);
  const int shift = clamp(last_place_of(bits) - low, -63, 127);
  ulong lower = shift < 0 ? significand >> -shift : shift < 64 ? significand << shift : 0;
  ulong upper = shift <= 0 ? 0 : shift < 64 ? significand >> (64 - shift) : significand << (shift - 64);
  if (bits >> 63) upper = ~upper + (lower == 0), lower = -lower;
  return (uint4)((uint)lower, (uint)(lower >> 32), (uint)upper, (uint)(upper >> 32) & 0x1ffffff);
}

INLINE uint add_byte_products(uint sum, uint a, uint b) {
#if COMPUTE_CAPABILITY >= 61
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  UNROLLED for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
#endif
  return sum;
}

// Of 128 more than the number, so that flipping its top bit gives the number's own as a signed byte. The sum
// is small enough for the quotient to be exact.
INLINE uint shifted_residue(uint4 bytes, uint4 weights, Divisor divisor) {
  uint sum = add_byte_products(add_byte_products(128, bytes.x, weights.x), bytes.y, weights.y);
  sum = add_byte_products(add_byte_products(sum, bytes.z, weights.z), bytes.w, weights.w);
  return sum - mul_hi(sum, divisor.reciprocal + 1) * divisor.modulus;
}

// Packs panels of `width` rows as pad.cl does. Each holds `planes` times `depth` packed columns, for one
// modulus after another. In the left factor two rows share two elements, as the matrix units want them: the
// first has four residues of each, and the second the other four.
KERNEL(GROUP_SIZE)
pack_residues(global const Input* data, View view, global ulong* restrict packed, int rows, int depth,
              int planes, int width, int is_left, global const Basis* restrict basis, int first_extent) {
  local Value tile[TILE_SIZE * TILE_PITCH];
  const int count = basis->count;
  if (count == 0) return;
  const uint row_tiles = (rows / ROW_SPAN + TILE_SIZE - 1) / TILE_SIZE;
  const int row = (uint)get_group_id(0) % row_tiles * TILE_SIZE;
  const int col = (uint)get_group_id(0) / row_tiles * TILE_SIZE;
  read_tile(tile, data, view, row, col);

  const int tile_rows = TILE_SIZE * ROW_SPAN;
  for (int place = get_local_id(0); place < tile_rows * (TILE_SIZE * COL_SPAN / RUN); place += GROUP_SIZE) {
    const int i = row * ROW_SPAN + place % tile_rows;
    const int l = col * COL_SPAN / RUN + place / tile_rows;
    if (i >= rows || l >= depth) continue;
    uint4 bytes[RUN];
    UNROLLED for (int e = 0; e < RUN; ++e) {
      const int own_i = is_left ? i - i % 2 + e / 4 : i;
      const int own_l = place / tile_rows * RUN + (is_left ? i % 2 * 4 + e % 4 : e);
      const int low =
          own_i / ROW_SPAN < view.rows ? extents_of(basis)[first_extent + own_i / ROW_SPAN].low : 0;
      bytes[e] = bytes_of(real_bits(tile, own_i - row * ROW_SPAN, own_l, is_left), low);
    }
    global ulong* target = packed + ((long)(i / width) * planes * depth + l) * width + i % width;
    for (int t = 0; t < count; ++t, target += (long)depth * width) {
      const uint4 weights = basis->moduli[t].weights[is_left];
      const Divisor divisor = basis->moduli[t].divisor;
      uint halves[2] = {0, 0};
      UNROLLED for (int e = 0; e < RUN; ++e) halves[e / 4] += shifted_residue(bytes[e], weights, divisor)
                                                              << e % 4 * 8;
      *target = upsample(halves[1], halves[0]) ^ 0x8080808080808080;
    }
  }
}
