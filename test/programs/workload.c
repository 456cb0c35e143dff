/* A program for a BLAS and LAPACK whose integers are INTEGER. It checks its large calls, and prints what its
   small ones give, bit for bit, and which files it has mapped. */
#include <assert.h>
#include <math.h>
#include <stdio.h>

typedef INTEGER Int;
void dgemm_(const char*, const char*, Int*, Int*, Int*, double*, double*, Int*, double*, Int*, double*,
            double*, Int*);
void dgesv_(Int*, Int*, double*, Int*, Int*, double*, Int*, Int*);
void cblas_dgemm(int, int, int, Int, Int, Int, double, double*, Int, double*, Int, double, double*, Int);
double cblas_ddot(Int, double*, Int, double*, Int);
Int idamax_(Int*, double*, Int*);

enum { size = 200, count = size * size, small = 12, row_major = 101, no_trans = 111 };
static double a[count], b[count], c[count], d[count];

int main(void) {
  Int n = size, step = 1, info = -1, pivots[size];
  double one = 1, zero = 0;
  for (int i = 0; i < count; ++i) {
    a[i] = sin(0.5 * i * i) + (i / size + i % size == size - 1 ? size : 0); /* Its rows need exchanging. */
    b[i] = cos(0.5 * i * i);
  }

  cblas_dgemm(row_major, no_trans, no_trans, small, small, small, 1, a, n, b, n, 0, c, small);
  for (int i = 0; i < small * small; ++i) printf("%a ", c[i]);
  printf("%a\n", cblas_ddot(n, a, 1, b, -1));
  assert(idamax_(&n, a, &step) == size);

  dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n);
  cblas_dgemm(row_major, no_trans, no_trans, n, n, n, 1, b, n, a, n, 0, d, n);
  for (int i = 0; i < count; ++i) {
    double sum = 0;
    for (int k = 0; k < size; ++k) sum += a[i % size + k * size] * b[k + i / size * size];
    assert(fabs(c[i] - sum) < 1e-10 && fabs(d[i] - sum) < 1e-10);
  }
  dgesv_(&n, &n, a, &n, pivots, c, &n, &info);
  assert(info == 0 && pivots[0] == size && pivots[1] == size - 1);
  for (int i = 0; i < count; ++i) assert(fabs(c[i] - b[i]) < 1e-10);

  FILE* maps = fopen("/proc/self/maps", "r");
  for (int letter; (letter = getc(maps)) != EOF;) putchar(letter);
  return 0;
}
