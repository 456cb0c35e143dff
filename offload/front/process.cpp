// Nothing here runs before the first BLAS call.
#include "offload/front/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

#include "offload/front/report.hpp"
#include "offload/front/unnoticed.hpp"

namespace offblas {

// Exported, so that where both fronts are loaded, the dynamic linker gives them one copy.
[[gnu::visibility("default")]] constinit Process process asm("offblas_process_" OFFBLAS_VERSION_TAG);

namespace {

// A child that is forked while a library is being loaded inherits that half done, and crashes or hangs.
constinit ForkBarrier loading;

// A child reports its own calls, if it makes any.
void forget_parents_record() {
  process.record = nullptr;
  process.is_in_ledger = process.has_reported = false;
}

// In the 22nd field, which is the 20th after the name.
double start_of_process() {
  std::array<char, 1024> text{};
  const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  const char* field = read(file, text.data(), text.size() - 1) > 0 ? std::strrchr(text.data(), ')') : nullptr;
  close(file);
  for (int passed = 0; passed < 20 && field != nullptr; ++passed) field = std::strchr(field + 1, ' ');
  return field != nullptr ? static_cast<double>(std::atol(field)) / static_cast<double>(sysconf(_SC_CLK_TCK))
                          : seconds_since_boot();
}

Record* make_record() {
  Record* fresh = process.ledger != nullptr ? take_record(process.settings, *process.ledger) : nullptr;
  const bool is_in_ledger = fresh != nullptr;
  if (!is_in_ledger) {
    void* memory = mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    fresh = static_cast<Record*>(memory);
  }
  fresh->process_id = getpid();
  fresh->rank_plus_one = process.settings.ranks.global.value_or(-1) + 1;
  fresh->began = start_of_process();
  if (Record* others = nullptr; !process.record.compare_exchange_strong(others, fresh)) {
    munmap(fresh, sizeof(Record));
    return others;
  }
  process.is_in_ledger = is_in_ledger;
  fresh->processes = 1;
  return fresh;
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
  const std::lock_guard no_forks(loading);
  static std::array<char, PATH_MAX> path;  // Not on a stack that may be small.
  // The OpenCL loader and the drivers take paths from the environment, even in a set-uid program.
  if (getauxval(AT_SECURE) != 0 || !find_own_directory(path)) return;
  const size_t length = std::strlen(path.data());
  // libblas.so.3 lies beside the engine, and the preload one directory up.
  for (const char* relative : {"/offblas/" OFFBLAS_ENGINE_FILE, "/" OFFBLAS_ENGINE_FILE}) {
    std::snprintf(path.data() + length, path.size() - length, "%s", relative);
    void* library = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
    if (void* open = library != nullptr ? dlsym(library, OFFBLAS_OPEN_ENGINE) : nullptr) {
      *std::strrchr(path.data(), '/') = '\0';
      static constexpr Front front{settings_now, this_record, path.data()};
      process.engine = reinterpret_cast<OpenEngine*>(open)(front);
      break;
    }
  }
  dlerror();  // The program must not find our failure there.
}

// After the atexit handlers, which may still call BLAS.
[[gnu::destructor]] void report_at_exit() {
  Record* record = process.record;
  if (record == nullptr || !process.wants_report() || process.has_reported.exchange(true)) return;
  record->ended = seconds_since_boot();
  // One that outlives the launcher is in its sum already, and must not replace that.
  const bool has_own_file = std::strstr(process.settings.report.data(), "%p") != nullptr;
  if (!process.is_in_ledger || (has_own_file && process.ledger->is_closed))
    write_report(*record, process.settings.report);
}

}  // namespace

Process& this_process() {
  pthread_once(&process.settings_once, [] {
    read_settings(process.settings);
    process.last_read = &process.settings;
    process.in_cpu_mode.mode = Mode::cpu;
    process.in_cpu_mode.environment = process.settings.environment;
    pthread_atfork(nullptr, nullptr, forget_parents_record);
    pthread_atfork([] { process.control.before_fork(); }, [] { process.control.after_fork(); },
                   [] { process.control.after_fork(); });
    if (!process.wants_report()) return;
    anchor_report_path(process.settings.report);
    process.ledger = open_ledger(process.settings);
  });
  return process;
}

const Settings& settings_now() {
  const Settings* latest = this_process().latest;
  return latest != nullptr ? *latest : process.settings;
}

ForkBarrier& control_lock() { return this_process().control; }

bool read_settings_again() {
  put_up_fork_barrier();
  const std::lock_guard one_at_a_time(control_lock());
  const Settings* before = &settings_now();
  const Settings* same = process.last_read;
  while (same != nullptr && !is_current(*same)) same = same->earlier;
  if (void* memory = same != nullptr ? nullptr : std::malloc(sizeof(Settings))) {
    auto* fresh = new (memory) Settings{.earlier = process.last_read};
    read_settings(*fresh);
    same = process.last_read = fresh;
  }
  process.latest = same != nullptr ? same : process.last_read;
  return process.latest != before;
}

bool use_cpu_mode() { return this_process().latest.exchange(&process.in_cpu_mode) != &process.in_cpu_mode; }

// A fork that has begun ignores handlers that are registered later, so this comes well before the loading.
void put_up_fork_barrier() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_atfork([] { loading.before_fork(); }, [] { loading.after_fork(); }, [] { loading.after_fork(); });
  });
}

const Engine* engine() {
  if (process.has_sought_engine) return process.engine;
  const Unnoticed unnoticed;
  pthread_once(&this_process().engine_once, load_engine);
  process.has_sought_engine = true;
  return process.engine;
}

Record* this_record() {
  if (Record* record = process.record) return record;
  const Unnoticed unnoticed;
  this_process();
  return make_record();
}

}  // namespace offblas
