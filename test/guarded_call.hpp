// Making a call that may touch an unmapped page, and living to tell.
#pragma once

#include <csetjmp>
#include <csignal>

namespace offblas::test {

// Linux maps nothing there. They lie far apart, since a call whose operands overlap stays on the CPU.
constexpr std::size_t unmapped_address(std::size_t argument) { return (256 + argument) << 36; }

inline sigjmp_buf way_back;

// What `call` leaves behind when it faults is not cleaned up.
bool survives(auto&& call) {
  struct sigaction leave {};
  struct sigaction usual {};
  leave.sa_handler = [](int /*signal*/) { siglongjmp(way_back, 1); };
  sigaction(SIGSEGV, &leave, &usual);
  const bool has_faulted = sigsetjmp(way_back, 1) != 0;
  if (!has_faulted) call();
  sigaction(SIGSEGV, &usual, nullptr);
  return !has_faulted;
}

}  // namespace offblas::test
