// The way into an extension. Until we know whose it is, the call's arguments may be anything, so it is
// written in assembly: it keeps the argument registers and the stack as they came, and ends in a jump.
#include "netlib_api/binding.hpp"

namespace offblas {

[[gnu::used]] void* destination(Symbol& symbol, void* ours, const void* caller) asm("offblas_destination");

void* destination(Symbol& symbol, void* ours, const void* caller) {
  const auto choose = [&](const Binding& binding) { return binding.passes_through ? binding.next : ours; };
  const Binding* known = symbol.find(caller);
  return known != nullptr ? choose(*known) : choose(symbol.bind(caller));
}

}  // namespace offblas

// r10 has the Symbol, and r11 our own function.
asm(R"(
  .pushsection .text.offblas_extension_gate, "ax", @progbits
  .globl offblas_extension_gate
  .hidden offblas_extension_gate
  .type offblas_extension_gate, @function
offblas_extension_gate:
  .cfi_startproc
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 16 * \number(%rsp)
  .endr

  mov %r10, %rdi
  mov %r11, %rsi
  mov 128 + 7 * 8(%rsp), %rdx
  call offblas_destination
  mov %rax, %r11

  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \number(%rsp), %xmm\number
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size offblas_extension_gate, . - offblas_extension_gate
  .popsection
)");
