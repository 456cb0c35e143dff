// For LD_PRELOAD: gives Debian 12's ScaLAPACK the correction of its upstream pull request 122.
// Without it pdlacon branches on an estimate that pdgerfs never set, so ranks part ways and hang whenever
// their stacks hold different leftovers.
#include <dlfcn.h>

extern "C" [[gnu::visibility("default")]] void pdlacon_(const int* n, double* v, const int* iv, const int* jv,
                                                        const int* descv, double* x, const int* ix,
                                                        const int* jx, const int* descx, int* isgn,
                                                        double* est, int* kase) {
  static const auto next = reinterpret_cast<decltype(&pdlacon_)>(dlsym(RTLD_NEXT, "pdlacon_"));
  if (*kase == 0) *est = 0;
  next(n, v, iv, jv, descv, x, ix, jx, descx, isgn, est, kase);
}
