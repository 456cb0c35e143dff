// The thread controls that programs look for in libblas.so.3. Each acts on the library behind it, whichever
// that is, and on a library that follows ours and would have got the call.
#include <dlfcn.h>

#include <algorithm>

#include "netlib_api/libraries.hpp"

namespace offblas {
namespace {

struct Controls {
  const char* set;
  const char* get;
};

constexpr Controls openblas{"openblas_set_num_threads", "openblas_get_num_threads"};
constexpr Controls blis{"bli_thread_set_num_threads", "bli_thread_get_num_threads"};
constexpr Controls mkl{"MKL_Set_Num_Threads", "MKL_Get_Max_Threads"};
constexpr Controls flexiblas{"flexiblas_set_num_threads", "flexiblas_get_num_threads"};

// Null if that library has no threads.
void* behind_us(const char* Controls::*control) {
  const Library library = chosen_library() ? chosen_library() : installed_library();
  for (const Controls& controls : {flexiblas, openblas, blis, mkl}) {
    if (void* function = library.find(controls.*control)) return function;
  }
  return nullptr;
}

// BLIS counts in 64 bits, and the others read the low half.
void set_threads(const Controls& called, std::int64_t count) {
  for (void* function : {behind_us(&Controls::set), dlsym(RTLD_NEXT, called.set)}) {
    if (function != nullptr) reinterpret_cast<void (*)(std::int64_t)>(function)(count);
  }
  dlerror();
}

int get_threads(const Controls& called) {
  void* function = dlsym(RTLD_NEXT, called.get);
  if (function == nullptr) function = behind_us(&Controls::get);
  dlerror();
  return function != nullptr ? std::max(1, reinterpret_cast<int (*)()>(function)()) : 1;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void openblas_set_num_threads(int count) { set_threads(openblas, count); }
void openblas_set_num_threads_(const int* count) { set_threads(openblas, *count); }
int openblas_get_num_threads() { return get_threads(openblas); }
int openblas_get_num_threads_() { return get_threads(openblas); }
void bli_thread_set_num_threads(int count) { set_threads(blis, count); }
std::int64_t bli_thread_get_num_threads() { return get_threads(blis); }
void MKL_Set_Num_Threads(int count) { set_threads(mkl, count); }
int MKL_Get_Max_Threads() { return get_threads(mkl); }
}
#pragma GCC visibility pop

}  // namespace offblas
