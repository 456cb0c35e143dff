// The library under test, the reference, and where calls ran. CTest names both libraries in the environment.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "offload/front/process.hpp"

namespace offblas::test {

inline void* open_named_by(const char* variable) {
  const char* path = std::getenv(variable);
  void* library = path != nullptr ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr)
    throw std::runtime_error(std::string(variable) + ": " + (path != nullptr ? dlerror() : "not set"));
  return library;
}

inline void* tested_library() {
  static void* const library = open_named_by("TESTED_BLAS");
  return library;
}

inline void* reference_library() {
  static void* const library = open_named_by("REFERENCE_BLAS");
  return library;
}

template <class Function>
Function* routine_of(void* library, const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(library, name.c_str()));
}

inline const Process& tested_process() {
  return *static_cast<const Process*>(dlsym(tested_library(), "offblas_process_" OFFBLAS_VERSION_TAG));
}

// It is empty until the first call.
inline const Record& tested_record() {
  static const Record empty;
  const Record* record = tested_process().record;
  return record != nullptr ? *record : empty;
}

// Watches the counts behind the report: calls must run where OFFBLAS_MODE says, and nowhere else.
class Witness {
 public:
  void expect_calls(Index least) const {
    const auto [right, wrong] = counts();
    EXPECT_GE(right - start_.first, least) << "too few calls ran where OFFBLAS_MODE says";
    EXPECT_EQ(wrong - start_.second, 0) << "calls ran elsewhere than OFFBLAS_MODE says";
  }

 private:
  static std::pair<Index, Index> counts() {
    const Process& process = tested_process();
    const auto wanted =
        static_cast<size_t>(process.settings.mode == Mode::cpu ? Route::cpu_mode : Route::device);
    Index right = 0;
    Index all = 0;
    tested_record().for_each_routine([&](const RoutineCounts& routine) {
      right += routine.calls.at(wanted);
      all = std::accumulate(routine.calls.begin(), routine.calls.end(), all);
    });
    return {right, all - right};
  }

  std::pair<Index, Index> start_ = counts();
};

}  // namespace offblas::test
