// qemu refuses a child that ends with no signal, and turns a vfork into a fork that nothing waits for. The
// worker's start needs both, so every process of the emulated machine loads this.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/shm.h>
#include <unistd.h>

// The mark lasts until the child has ended or become another program.
int __clone(int (*start)(void*), void* stack, int flags, void* argument) {
  const int mark = shmget(IPC_PRIVATE, 1, 0600);
  const void* held = shmat(mark, NULL, 0);
  shmctl(mark, IPC_RMID, NULL);
  const int child = clone(start, stack, SIGCHLD, argument);
  shmdt(held);
  for (struct shmid_ds state; (flags & CLONE_VFORK) != 0 && shmctl(mark, IPC_STAT, &state) == 0;)
    usleep(1000);
  return child;
}
