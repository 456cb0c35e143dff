// What kernels tell the host of a task, as in core/lapack/algorithm.hpp.

typedef struct {
  int info, stalled;
} Status;

#define MOST_POLLS (1 << 20)  // Under a second, for the sake of watchdogs. No result is used after that.

// For another work-group, which the device may never run beside this one.
INLINE bool may_go_on_waiting(volatile global Status* status, int polls) {
  if (polls == MOST_POLLS) status->stalled = 1;
  return polls % 64 != 0 || !status->stalled;
}
