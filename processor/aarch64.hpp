// What processor.hpp asks for, on aarch64.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstring>

namespace offblas {

inline constexpr unsigned jump_slot = R_AARCH64_JUMP_SLOT;
inline constexpr unsigned data_slot = R_AARCH64_GLOB_DAT;
inline constexpr unsigned address_slot = R_AARCH64_ABS64;

// Arm's server cores bypass the cache by themselves once they see whole lines being written.
inline bool can_stream() { return true; }
inline void stream(std::byte* to, const std::byte* from, size_t bytes, const std::byte* /*ahead*/) {
  std::memcpy(to, from, bytes);
}
inline void finish_streaming() {}

}  // namespace offblas

// The hint is `bti c`, which older assemblers lack. It admits a jump only through x16 or x17.
// clang-format off
#define GATE_ENTRY(symbol)                                            \
  "hint 34;"                                                          \
  "adrp x9, " #symbol ".state; add x9, x9, :lo12:" #symbol ".state;"  \
  "adrp x10, " #symbol ".body; add x10, x10, :lo12:" #symbol ".body;" \
  "b offblas_extension_gate;"
// clang-format on

// x8 is where a large result goes.
#define GATE_BODY                                                                              \
  "stp x8, x30, [sp, -208]!; .cfi_adjust_cfa_offset 208; .cfi_rel_offset x30, 8;"              \
  "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64];"    \
  "stp q0, q1, [sp, 80]; stp q2, q3, [sp, 112]; stp q4, q5, [sp, 144]; stp q6, q7, [sp, 176];" \
  "mov x0, x9; mov x1, x10; mov x2, x30;"                                                      \
  "bl offblas_destination;"                                                                    \
  "mov x16, x0;"                                                                               \
  "ldp q0, q1, [sp, 80]; ldp q2, q3, [sp, 112]; ldp q4, q5, [sp, 144]; ldp q6, q7, [sp, 176];" \
  "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64];"    \
  "ldp x8, x30, [sp], 208; .cfi_adjust_cfa_offset -208; .cfi_restore x30;"                     \
  "br x16;"
