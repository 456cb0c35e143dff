// Element types and their arithmetic. INPUT and OUTPUT say what is stored; sums are kept in Value.

#define F16 0
#define BF16 1
#define F32 2
#define F64 3
#define C32 4
#define C64 5
#define COMPLEX (OUTPUT >= C32)

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

// Intel's runtime for CPUs vectorises across work-items, and its kernels then crash, hang or compute wrongly.
#ifdef cl_intel_vec_len_hint
#define KERNEL(items) kernel __attribute__((reqd_work_group_size(items, 1, 1), intel_vec_len_hint(1))) void
#else
#define KERNEL(items) kernel __attribute__((reqd_work_group_size(items, 1, 1))) void
#endif

// get_global_id, in 64 bits whatever a driver computes that in.
INLINE long item_index(void) { return (long)get_group_id(0) * get_local_size(0) + get_local_id(0); }

#if OUTPUT == F64 || OUTPUT == C64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define Real double
#define BY_PRECISION(in_single, in_double) in_double
#else
#define Real float
#define BY_PRECISION(in_single, in_double) in_single
#endif

typedef JOIN(Real, 2) Complex;

#if COMPLEX
typedef Complex Value;
#else
typedef Real Value;
#endif

// 16-bit elements are handled as bits, so no device needs cl_khr_fp16.
INLINE float from_half(ushort bits) {
#if COMPUTE_CAPABILITY
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  return vload_half(0, (private const half*)&bits);
#endif
}

#if INPUT == F16
typedef ushort Input;
#define widen_input from_half
#elif INPUT == BF16
typedef ushort Input;
INLINE Value widen_input(Input bits) { return as_float((uint)bits << 16); }
#elif INPUT == F32
typedef float Input;
#define widen_input (Value)
#else
typedef Value Input;
#define widen_input
#endif

#if OUTPUT == F16
typedef ushort Output;
#define widen_output from_half
INLINE Output narrow(float value) {
  ushort bits;
#if COMPUTE_CAPABILITY
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
  vstore_half_rte(value, 0, (private half*)&bits);
#endif
  return bits;
}
#else
typedef Value Output;
#define widen_output
#define narrow
#endif

#define ZERO ((Value)(0))
#define EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define LEAST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)

INLINE Complex complex_product(Complex a, Complex b) {
  return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Smith's method: the squares of the textbook formula would overflow.
INLINE Complex complex_quotient(Complex a, Complex b) {
  if (fabs(b.x) < fabs(b.y)) {
    a = (Complex)(a.y, -a.x);
    b = (Complex)(b.y, -b.x);
  }
  const Real ratio = b.y / b.x;
  return (Complex)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}

#if COMPLEX
#define ONE ((Value)(1, 0))
INLINE Value conjugate(Value z) { return (Value)(z.x, -z.y); }
INLINE Real real_part(Value z) { return z.x; }
INLINE Real imaginary_part(Value z) { return z.y; }
INLINE Value real_only(Value z) { return (Value)(z.x, 0); }
INLINE Real magnitude(Value z) { return fabs(z.x) + fabs(z.y); }
INLINE bool is_zero(Value z) { return z.x == 0 && z.y == 0; }
INLINE bool is_finite(Value z) { return isfinite(z.x) && isfinite(z.y); }
INLINE Value multiply(Value a, Value b) { return complex_product(a, b); }
INLINE Value divide(Value a, Value b) { return complex_quotient(a, b); }
#else
#define ONE ((Value)(1))
INLINE Value conjugate(Value x) { return x; }
INLINE Real real_part(Value x) { return x; }
INLINE Real imaginary_part(Value x) { return 0; }
INLINE Value real_only(Value x) { return x; }
INLINE Real magnitude(Value x) { return fabs(x); }
INLINE bool is_zero(Value x) { return x == 0; }
INLINE bool is_finite(Value x) { return isfinite(x); }
INLINE Value divide(Value a, Value b) { return a / b; }
#define multiply(a, b) ((a) * (b))  // A macro, so that it fuses with the addition that follows.
#endif

// Rounding grows with the length of a serial sum. One that can be long is taken this many terms at a time.
#define SUM_RUN 256

// `count` is a power of two.
INLINE Value sum_of(local const Value* values, int stride, int count) {
  if (count < 4) return count == 1 ? values[0] : values[0] + values[stride];
  Value a = ZERO, b = ZERO, c = ZERO, d = ZERO;
  _Pragma("unroll 8") for (int k = 0; k < count; k += 4, values += 4 * stride) {
    a += values[0], b += values[stride], c += values[2 * stride], d += values[3 * stride];
  }
  return (a + b) + (c + d);
}

#define NO_EXPONENT (-4000)  // Of zero.

INLINE Value shifted(Value value, int exponent) {
#if COMPLEX
  return (Value)(ldexp(value.x, exponent), ldexp(value.y, exponent));
#else
  return ldexp(value, exponent);
#endif
}

INLINE int exponent_of(Value value) {
  const Real size = fmax(fabs(real_part(value)), fabs(imaginary_part(value)));
  return size == 0 ? NO_EXPONENT : clamp(ilogb(size), -1100, 1100);
}

// A product that is rounded before anything is added to it. NVIDIA's assembler fuses all but its own kind.
INLINE Real rounded_product(Real a, Real b) {
#if COMPUTE_CAPABILITY
  Real product;
  asm(BY_PRECISION("mul.rn.f32", "mul.rn.f64") " %0, %1, %2;"
      : BY_PRECISION("=f", "=d")(product)
      : BY_PRECISION("f", "d")(a), BY_PRECISION("f", "d")(b));
  return product;
#else
  return a * b;  // OpenCL C fuses only within an expression.
#endif
}

// Where a - (a / b) b is to be exactly zero as often as it is in LAPACK, which tells a singular matrix by it.
INLINE Value multiply_unfused(Value a, Value b) {
#if COMPLEX
  return (Value)(rounded_product(a.x, b.x) - rounded_product(a.y, b.y),
                 rounded_product(a.x, b.y) + rounded_product(a.y, b.x));
#else
  return rounded_product(a, b);
#endif
}

// See Factor in core/operation.hpp.
#define FACTOR_ABSENT 0
#define FACTOR_ONE 1
#define FACTOR_REAL 2

typedef struct {
  long kind;
  Real real, imag;
} Factor;

INLINE bool present(Factor factor) { return factor.kind != FACTOR_ABSENT; }

INLINE Value scale(Factor factor, Value x) {
#if COMPLEX
  if (factor.kind > FACTOR_REAL) return multiply((Value)(factor.real, factor.imag), x);
#endif
  return factor.kind == FACTOR_ONE ? x : factor.real * x;
}

// alpha x + beta y, without the terms that are absent.
INLINE Value combine(Factor alpha, Value x, Factor beta, Value y) {
  if (!present(beta)) return present(alpha) ? scale(alpha, x) : ZERO;
  return present(alpha) ? scale(alpha, x) + scale(beta, y) : scale(beta, y);
}
