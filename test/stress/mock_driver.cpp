// A driver with no platform, and a static object that says when it is made and destroyed.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

std::atomic<bool> is_registered = false;

struct Witness {
  // The thread is already running when its moment comes, so that the exit falls between two of the guard's
  // renewals.
  Witness() {
    if (std::getenv("EXIT_WHILE_LOADING") == nullptr) return;
    std::thread([] {
      while (!is_registered) continue;
      std::exit(0);
    }).detach();
    usleep(20'000);
  }

  ~Witness() { std::puts("destroyed"); }
} witness;

struct RestOfTheLoad {
  RestOfTheLoad() {
    is_registered = true;
    usleep(200'000);
    std::puts("loaded");
  }
} rest_of_the_load;

}  // namespace
