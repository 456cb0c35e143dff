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
  if (max(left_bits, right_bits) > LIMBS * LIMB_BITS) return 0;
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
  uint weight = 1;
  for (int limb = 0; limb < LIMBS; ++limb, weight = residue_of(weight << LIMB_BITS, divisor)) {
    entry->weights[0][limb] = small_residue_of(weight, divisor);
    entry->weights[1][limb] = small_residue_of(weight * inverse, divisor);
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

// Of the double over 2^low, with its sign.
INLINE int limb_of(ulong bits, int low, int limb) {
  const int shift = limb * LIMB_BITS + low - last_place_of(bits);
  const ulong moved =
      shift >= 0 ? significand_of(bits) >> min(shift, 63) : significand_of(bits) << min(-shift, 63);
  const int size = moved & ((1 << LIMB_BITS) - 1);
  return bits >> 63 ? -size : size;
}

// Packs panels of `width` rows as pad.cl does. Each holds `planes` times `depth` packed columns, for one
// modulus after another.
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
    const int low = i / ROW_SPAN < view.rows ? extents_of(basis)[first_extent + i / ROW_SPAN].low : 0;
    int limbs[RUN][LIMBS];
    UNROLLED for (int e = 0; e < RUN; ++e) {
      const ulong bits = real_bits(tile, place % tile_rows, place / tile_rows * RUN + e, is_left);
      UNROLLED for (int limb = 0; limb < LIMBS; ++limb) limbs[e][limb] = limb_of(bits, low, limb);
    }
    global ulong* target = packed + ((long)(i / width) * planes * depth + l) * width + i % width;
    for (int t = 0; t < count; ++t, target += (long)depth * width) {
      global const Modulus* entry = &basis->moduli[t];
      ulong residues = 0;
      UNROLLED for (int e = 0; e < RUN; ++e) {
        int sum = 0;
        UNROLLED for (int limb = 0; limb < LIMBS; ++limb) sum +=
            limbs[e][limb] * entry->weights[is_left][limb];
        residues |= (ulong)(uchar)small_residue_of(sum, entry->divisor) << 8 * e;
      }
      *target = residues;
    }
  }
}
