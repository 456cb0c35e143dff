// All that differs by processor. Each has a header here, which provides:
//
// - `jump_slot`, `data_slot` and `address_slot`: the types of the relocations that put a function's address
//   into a slot.
// - `can_stream`, `stream` and `finish_streaming`: a copy that bypasses the cache.
// - The assembly of netlib_api/extension_gate.cpp. GATE_ENTRY(symbol) goes to the gate with the addresses of
//   `symbol.state` and `symbol.body`. GATE_BODY gives those and the return address to `offblas_destination`,
//   and jumps to its result with the argument registers and the stack as they came.
#pragma once

#if defined(__x86_64__)
#include "processor/x86_64.hpp"
#elif defined(__aarch64__)
#include "processor/aarch64.hpp"
#else
#error "offblas is built for x86-64 and aarch64"
#endif

// clang-format off
#define ASSEMBLED_FUNCTION(name, body)                                 \
  asm(".pushsection .text." name ", \"ax\", @progbits; .balign 4;"     \
      ".globl " name "; .type " name ", @function;"                    \
      name ": .cfi_startproc;" body ".cfi_endproc;"                    \
      ".size " name ", . - " name "; .popsection")
// clang-format on
