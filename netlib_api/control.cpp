// The functions of <offblas/control.h>.
#include <cstddef>

#pragma GCC visibility push(default)
#include <offblas/control.h>
#pragma GCC visibility pop

#include "host_cache/extent.hpp"
#include "netlib_api/binding.hpp"
#include "netlib_api/numpy/takeover.hpp"
#include "netlib_api/rebinding.hpp"
#include "offload/front/report.hpp"
#include "offload/front/unnoticed.hpp"

namespace {

using namespace offblas;

Range range_of(const void* memory, size_t bytes) {
  return Range{0, static_cast<Index>(bytes)}.shifted(address_of(memory));
}

void follow_the_settings() {
  refresh_bindings();
  if (const Engine* loaded = this_process().engine) loaded->reconsider();
}

}  // namespace

const char* offblas_enable() {
  {
    const Unnoticed unnoticed;
    if (read_settings_again()) follow_the_settings();
    if (!replaces_libblas) rebind_imports();
    review_numpy();
  }
  if (settings_now().mode == Mode::cpu) return nullptr;
  if (!may_have_a_device(settings_now())) return explanation_of(Route::no_device);
  return explanation_of(engine() != nullptr ? engine()->start() : Route::no_engine);
}

void offblas_disable() {
  const Unnoticed unnoticed;
  if (use_cpu_mode()) follow_the_settings();
}

char* offblas_report() {
  const Record* record = this_record();
  char* text = nullptr;
  size_t length = 0;
  std::FILE* buffer = record != nullptr ? open_memstream(&text, &length) : nullptr;
  if (buffer == nullptr) return nullptr;
  print_json(buffer, *record);
  std::fclose(buffer);
  return text;
}

int offblas_keep(const void* memory, size_t bytes) {
  put_up_fork_barrier();
  return engine() != nullptr && engine()->keep(range_of(memory, bytes)) ? 0 : -1;
}

int offblas_release(const void* memory, size_t bytes) {
  const Engine* loaded = this_process().engine;
  return loaded != nullptr && loaded->release(range_of(memory, bytes)) ? 0 : -1;
}
