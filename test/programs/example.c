/* A C program that uses the installed headers, and has its own xerbla_. */
#include <offblas/cblas.h>
#include <offblas/extensions.h>
#include <stdio.h>

void xerbla_(const char* name, const int* position) { printf("%.5s %d\n", name, *position); }

int main(void) {
  const double a[] = {1, 2, 3, 4};
  const float x[] = {3, -1, 1, -5};
  double c[4];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 1, 0, c, 2);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 0, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  printf("%zu\n", cblas_isamin(4, x, 1));
  return 0;
}
