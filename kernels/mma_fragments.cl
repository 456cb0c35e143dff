// NVIDIA's warp-wide matrix instructions, for FP64, 16-bit factors and residues. Each adds the product of a
// 16 by MMA_DEPTH fragment of A and an MMA_DEPTH by 8 fragment of B to four sums in each lane: those of
// rows lane / 4 and lane / 4 + 8, and of columns 2 (lane % 4) and the one after it.

INLINE uint shared_address(local const void* pointer) { return (uint)(size_t)pointer; }

#if INPUT == F16 || INPUT == BF16

typedef ushort Packed;
typedef uint4 Fragment;  // 16 rows of A, or 16 columns of B.
#define PACKED_BYTES 2
#define MMA_DEPTH 16
#define SKEW 8  // Elements of padding after each column of a stage, against bank conflicts.

// Where in a stage this lane's loads begin.
INLINE int a_lane_offset(int lane, int pitch) {
  return (lane % 8 + lane / 16 * 8) * pitch + lane / 8 % 2 * 8;
}
INLINE int b_lane_offset(int lane, int pitch) { return lane % 16 * pitch + lane / 16 * 8; }

INLINE Fragment load_fragment(local const Packed* source) {
  uint x, y, z, w;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
               : "r"(shared_address(source))
               : "memory");
  return (Fragment)(x, y, z, w);
}

#if INPUT == F16
#define FACTOR_TYPES "f16.f16"
#else
#define FACTOR_TYPES "bf16.bf16"
#endif

INLINE void multiply_add(Sum sums[4], Fragment a, Fragment b, int half_of_b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." FACTOR_TYPES
               ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(half_of_b ? b.z : b.x),
                 "r"(half_of_b ? b.w : b.y));
}

// Where a sum belongs in the 16 by 16 block of one pair of fragments.
INLINE int fragment_row(int lane, int lower) { return lane / 4 + 8 * lower; }
INLINE int fragment_col(int lane, int half_of_b, int right) { return 8 * half_of_b + lane % 4 * 2 + right; }

#else

// A lane loads two neighbouring elements at once. The instruction takes them for rows eight apart, or for
// the same column of two fragments, which only renames the results; it also puts the two parts of a
// complex sum in one lane.
#if ON_RESIDUES
typedef ulong
    Packed;  // Eight residues, as to_residues.cl packs them. Their order does not matter to the sum.
typedef uint4 Fragment;
#else
typedef double Packed;
typedef double2 Fragment;
#endif
#define PACKED_BYTES 8
#define MMA_DEPTH 4
#define SKEW 4

INLINE int a_lane_offset(int lane, int pitch) { return lane % 4 * pitch + lane / 4 * 2; }
#define b_lane_offset a_lane_offset

INLINE Fragment load_fragment(local const Packed* source) { return *(local const Fragment*)source; }

#if ON_RESIDUES
INLINE void multiply_add(Sum sums[4], Fragment a, Fragment b, int half_of_b) {
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(half_of_b ? b.z : b.x), "r"(half_of_b ? b.w : b.y));
}
#else
INLINE void multiply_add(Sum sums[4], Fragment a, Fragment b, int half_of_b) {
#if COMPUTE_CAPABILITY >= 90
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
#else
  asm volatile(
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
#endif
               : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
               : "d"(a.x), "d"(a.y), "d"(half_of_b ? b.y : b.x));
}
#endif

INLINE int fragment_row(int lane, int lower) { return lane / 4 * 2 + lower; }
INLINE int fragment_col(int lane, int half_of_b, int right) { return (lane % 4 * 2 + right) * 2 + half_of_b; }

#endif
