// Nothing here runs before the first BLAS call.
#include "offload/front/process.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "offload/front/report.hpp"

namespace offblas {

// What lies behind a thread_local object's destructor, without libstdc++. `library` is an address in it.
int at_thread_exit(void (*handler)(void*), void* argument, void* library) asm("__cxa_thread_atexit_impl");

// Exported, so that where both fronts are loaded, the dynamic linker gives them one copy.
[[gnu::visibility("default")]] constinit Process process asm("offblas_process_" OFFBLAS_VERSION_TAG);

namespace {

constinit ForkBarriers barriers;

// Loading comes first, so that the exit guard goes on while a fork waits for it.
void before_fork() {
  barriers.loading.before_fork();
  barriers.exit_handlers.before_fork();
}

void after_fork() {
  barriers.exit_handlers.after_fork();
  barriers.loading.after_fork();
}

// A child reports its own calls, if it makes any.
void forget_parents_calls() {
  process.made_a_call = false;
  process.device_use.bytes_up = process.device_use.bytes_down = 0;
  CacheCounts& cache = process.device_use.cache;
  cache.hits = cache.misses = cache.mismatches = cache.resident_bytes = 0;
  for (RoutineCounts* counts = process.counts; counts != nullptr; counts = counts->next) {
    for (auto& calls : counts->calls) calls = 0;
    counts->nanoseconds = counts->bytes_moved = 0;
  }
}

// The name that the loader has for this library may be relative to a directory that the program has left,
// or a link from elsewhere. The kernel knows the real one.
bool find_own_directory(std::array<char, PATH_MAX>& path) {
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  const auto here = reinterpret_cast<unsigned long>(&find_own_directory);
  bool found = false;
  char* line = nullptr;
  for (size_t capacity = 0; maps != nullptr && !found && getline(&line, &capacity, maps) > 0;) {
    char* rest = nullptr;
    const char* name = std::strchr(line, '/');
    found = name != nullptr && std::strtoul(line, &rest, 16) <= here &&
            here < std::strtoul(rest + 1, nullptr, 16);
    if (found) std::snprintf(path.data(), path.size(), "%s", name);
  }
  std::free(line);
  if (maps != nullptr) std::fclose(maps);
  if (found) *std::strrchr(path.data(), '/') = '\0';
  return found;
}

void load_engine() {
  const std::lock_guard no_forks(barriers.loading);
  static std::array<char, PATH_MAX> path;  // Not on a stack that may be small.
  // The OpenCL loader and the drivers take paths from the environment, even in a set-uid program.
  if (getauxval(AT_SECURE) != 0 || !find_own_directory(path)) return;
  const size_t length = std::strlen(path.data());
  // libblas.so.3 lies beside the engine, and the preload one directory up.
  for (const char* relative : {"/offblas/" OFFBLAS_ENGINE_FILE, "/" OFFBLAS_ENGINE_FILE}) {
    std::snprintf(path.data() + length, path.size() - length, "%s", relative);
    void* library = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
    if (void* open = library != nullptr ? dlsym(library, OFFBLAS_OPEN_ENGINE) : nullptr) {
      process.engine = reinterpret_cast<OpenEngine*>(open)(process.settings, process.device_use, barriers);
      break;
    }
  }
  dlerror();  // The program must not find our failure there.
}

// An engine that another thread is loading is waited for, and one that is not loaded never will be.
void close_device(void* /*argument*/) {
  pthread_once(&process.engine_once, [] { process.without_engine = Route::exiting; });
  if (process.engine != nullptr) process.engine->close();
}

// After the atexit handlers, which may still call BLAS.
[[gnu::destructor]] void report_at_exit() {
  if (process.made_a_call.exchange(false)) write_report(process);
}

}  // namespace

Process& this_process() {
  pthread_once(&process.settings_once, [] {
    read_settings(process.settings);
    if (process.settings.report[0] == '\0') return;
    anchor_report_path(process.settings.report);
    pthread_atfork(nullptr, nullptr, forget_parents_calls);
  });
  return process;
}

void put_up_fork_barriers() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_atfork(before_fork, after_fork, after_fork); });
}

void close_device_at_main_exit() {
  [[gnu::tls_model("initial-exec")]] static thread_local bool has_asked = false;
  if (!std::exchange(has_asked, true) && gettid() == getpid())
    at_thread_exit(close_device, nullptr, &process);
}

const Engine* engine() {
  close_device_at_main_exit();
  pthread_once(&this_process().engine_once, load_engine);
  return process.engine;
}

RoutineCounts* counts_for(const char* routine) {
  if (this_process().settings.report[0] == '\0') return nullptr;
  for (RoutineCounts* first = process.counts;;) {
    for (RoutineCounts* counts = first; counts != nullptr; counts = counts->next) {
      if (std::strcmp(counts->name.data(), routine) == 0) return counts;
    }
    void* memory = std::malloc(sizeof(RoutineCounts));
    if (memory == nullptr) return nullptr;
    auto* fresh = new (memory) RoutineCounts{.next = first};
    std::snprintf(fresh->name.data(), fresh->name.size(), "%s", routine);
    if (process.counts.compare_exchange_strong(first, fresh)) return fresh;
    std::free(memory);
  }
}

}  // namespace offblas
