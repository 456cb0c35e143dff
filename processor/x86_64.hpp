// What processor.hpp asks for, on x86-64.
#pragma once

#include <elf.h>
#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace offblas {

inline constexpr unsigned jump_slot = R_X86_64_JUMP_SLOT;
inline constexpr unsigned data_slot = R_X86_64_GLOB_DAT;
inline constexpr unsigned address_slot = R_X86_64_64;

inline bool can_stream() { return __builtin_cpu_supports("avx"); }

// Such stores do not first read what they overwrite, which saves a third of the traffic. `ahead` is what will
// be read next: the hardware does not prefetch across pages or from line to line.
[[gnu::target("avx")]] inline void stream(std::byte* to, const std::byte* from, size_t bytes,
                                          const std::byte* ahead) {
  constexpr size_t cache_line = 64;
  size_t done = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  std::memcpy(to, from, done);
  for (; done + cache_line <= bytes; done += cache_line) {
    __builtin_prefetch(ahead + done, 0, 2);
    const auto* source = reinterpret_cast<const __m256i*>(from + done);
    auto* target = reinterpret_cast<__m256i*>(to + done);
    _mm256_stream_si256(target, _mm256_loadu_si256(source));
    _mm256_stream_si256(target + 1, _mm256_loadu_si256(source + 1));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

inline void finish_streaming() { _mm_sfence(); }

}  // namespace offblas

// clang-format off
#define GATE_ENTRY(symbol) \
  "endbr64; lea " #symbol ".state(%rip), %r10; lea " #symbol ".body(%rip), %r11; jmp offblas_extension_gate;"
// clang-format on

#define GATE_BODY                                                \
  ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9;"              \
  "  push %\\register; .cfi_adjust_cfa_offset 8;"                \
  ".endr;"                                                       \
  "sub $128, %rsp; .cfi_adjust_cfa_offset 128;"                  \
  ".irp number, 0, 1, 2, 3, 4, 5, 6, 7;"                         \
  "  movups %xmm\\number, 16 * \\number(%rsp);"                  \
  ".endr;"                                                       \
  "mov %r10, %rdi; mov %r11, %rsi; mov 128 + 7 * 8(%rsp), %rdx;" \
  "call offblas_destination;"                                    \
  "mov %rax, %r11;"                                              \
  ".irp number, 0, 1, 2, 3, 4, 5, 6, 7;"                         \
  "  movups 16 * \\number(%rsp), %xmm\\number;"                  \
  ".endr;"                                                       \
  "add $128, %rsp; .cfi_adjust_cfa_offset -128;"                 \
  ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax;"              \
  "  pop %\\register; .cfi_adjust_cfa_offset -8;"                \
  ".endr;"                                                       \
  "jmp *%r11;"
