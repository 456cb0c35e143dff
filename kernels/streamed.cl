// Reading a matrix that is larger than the cache, without pushing out what the kernels between two passes
// need.

INLINE Value streamed(global const Value* element) {
#if !COMPUTE_CAPABILITY
  return *element;
#elif COMPLEX
  Real real, imaginary;
  asm volatile("ld.global.cs.v2." BY_PRECISION("f32", "f64") " {%0, %1}, [%2];"
               : BY_PRECISION("=f", "=d")(real), BY_PRECISION("=f", "=d")(imaginary)
               : "l"(element));
  return (Value)(real, imaginary);
#else
  Real real;
  asm volatile("ld.global.cs." BY_PRECISION("f32", "f64") " %0, [%1];"
               : BY_PRECISION("=f", "=d")(real)
               : "l"(element));
  return real;
#endif
}
