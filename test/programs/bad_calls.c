/* Calls with a leading dimension that is too small, for R, Octave and Python to load. */
void dgemm_(const char*, const char*, int*, int*, int*, double*, double*, int*, double*, int*, double*,
            double*, int*);
void dgetrf_(int*, int*, double*, int*, int*, int*);

enum { size = 100 };
static int n = size, too_small = size - 1, pivots[size], info;
static double one = 1, a[size * size], c[size * size];

void bad_dgemm(void) { dgemm_("N", "N", &n, &n, &n, &one, a, &too_small, a, &n, &one, c, &n); }
void bad_dgetrf(void) { dgetrf_(&n, &n, a, &too_small, pivots, &info); }

/* Octave's way in. */
void mexFunction(int result_count, void* results, int argument_count, void* arguments) {
  (argument_count == 0 ? bad_dgemm : bad_dgetrf)();
}
