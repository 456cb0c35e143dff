/* What offblas offers beyond the standard. All but the batches have a Fortran form too, such as isamin_. */
#ifndef OFFBLAS_EXTENSIONS_H
#define OFFBLAS_EXTENSIONS_H

#include <stdint.h>

#include "cblas.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef uint16_t offblas_half;   /* The bits of an IEEE 754 binary16. */
typedef uint16_t offblas_bfloat; /* The upper half of a float. */

const char* offblas_version(void);

/* Positions count from 0. Complex numbers rank by |re| + |im|. */
CBLAS_INDEX cblas_isamin(int n, const float* x, int incx);
CBLAS_INDEX cblas_idamin(int n, const double* x, int incx);
CBLAS_INDEX cblas_icamin(int n, const void* x, int incx);
CBLAS_INDEX cblas_izamin(int n, const void* x, int incx);
CBLAS_INDEX cblas_ismax(int n, const float* x, int incx);
CBLAS_INDEX cblas_idmax(int n, const double* x, int incx);
CBLAS_INDEX cblas_icmax(int n, const void* x, int incx);
CBLAS_INDEX cblas_izmax(int n, const void* x, int incx);
CBLAS_INDEX cblas_ismin(int n, const float* x, int incx);
CBLAS_INDEX cblas_idmin(int n, const double* x, int incx);
CBLAS_INDEX cblas_icmin(int n, const void* x, int incx);
CBLAS_INDEX cblas_izmin(int n, const void* x, int incx);

/* The sum of the elements, or of both of their parts */
float cblas_ssum(int n, const float* x, int incx);
double cblas_dsum(int n, const double* x, int incx);
float cblas_scsum(int n, const void* x, int incx);
double cblas_dzsum(int n, const void* x, int incx);

/* y = alpha x + beta y */
void cblas_saxpby(int n, float alpha, const float* x, int incx, float beta, float* y, int incy);
void cblas_daxpby(int n, double alpha, const double* x, int incx, double beta, double* y, int incy);
void cblas_caxpby(int n, const void* alpha, const void* x, int incx, const void* beta, void* y, int incy);
void cblas_zaxpby(int n, const void* alpha, const void* x, int incx, const void* beta, void* y, int incy);

/* B = alpha op(A), to another array or in place */
void cblas_somatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, float alpha,
                     const float* a, int lda, float* b, int ldb);
void cblas_domatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, double alpha,
                     const double* a, int lda, double* b, int ldb);
void cblas_comatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, const void* alpha,
                     const void* a, int lda, void* b, int ldb);
void cblas_zomatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, const void* alpha,
                     const void* a, int lda, void* b, int ldb);
void cblas_simatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, float alpha, float* a,
                     int lda, int ldb);
void cblas_dimatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, double alpha, double* a,
                     int lda, int ldb);
void cblas_cimatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, const void* alpha,
                     void* a, int lda, int ldb);
void cblas_zimatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, const void* alpha,
                     void* a, int lda, int ldb);

/* One triangle of a product */
void cblas_sgemmt(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                  int n, int k, float alpha, const float* a, int lda, const float* b, int ldb, float beta,
                  float* c, int ldc);
void cblas_dgemmt(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                  int n, int k, double alpha, const double* a, int lda, const double* b, int ldb, double beta,
                  double* c, int ldc);
void cblas_cgemmt(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                  int n, int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                  const void* beta, void* c, int ldc);
void cblas_zgemmt(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                  int n, int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                  const void* beta, void* c, int ldc);
void cblas_sgemmtr(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                   int n, int k, float alpha, const float* a, int lda, const float* b, int ldb, float beta,
                   float* c, int ldc);
void cblas_dgemmtr(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                   int n, int k, double alpha, const double* a, int lda, const double* b, int ldb,
                   double beta, double* c, int ldc);
void cblas_cgemmtr(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                   int n, int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                   const void* beta, void* c, int ldc);
void cblas_zgemmtr(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b,
                   int n, int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                   const void* beta, void* c, int ldc);

/* The same as gemm */
void cblas_cgemm3m(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m, int n, int k,
                   const void* alpha, const void* a, int lda, const void* b, int ldb, const void* beta,
                   void* c, int ldc);
void cblas_zgemm3m(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m, int n, int k,
                   const void* alpha, const void* a, int lda, const void* b, int ldb, const void* beta,
                   void* c, int ldc);

/* Many products */
void cblas_sgemm_batch_strided(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m,
                               int n, int k, float alpha, const float* a, int lda, int stride_a,
                               const float* b, int ldb, int stride_b, float beta, float* c, int ldc,
                               int stride_c, int count);
void cblas_dgemm_batch_strided(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m,
                               int n, int k, double alpha, const double* a, int lda, int stride_a,
                               const double* b, int ldb, int stride_b, double beta, double* c, int ldc,
                               int stride_c, int count);
void cblas_cgemm_batch_strided(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m,
                               int n, int k, const void* alpha, const void* a, int lda, int stride_a,
                               const void* b, int ldb, int stride_b, const void* beta, void* c, int ldc,
                               int stride_c, int count);
void cblas_zgemm_batch_strided(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m,
                               int n, int k, const void* alpha, const void* a, int lda, int stride_a,
                               const void* b, int ldb, int stride_b, const void* beta, void* c, int ldc,
                               int stride_c, int count);
void cblas_sgemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* trans_a, const CBLAS_TRANSPOSE* trans_b,
                       const int* m, const int* n, const int* k, const float* alpha, const float** a,
                       const int* lda, const float** b, const int* ldb, const float* beta, float** c,
                       const int* ldc, int group_count, const int* group_sizes);
void cblas_dgemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* trans_a, const CBLAS_TRANSPOSE* trans_b,
                       const int* m, const int* n, const int* k, const double* alpha, const double** a,
                       const int* lda, const double** b, const int* ldb, const double* beta, double** c,
                       const int* ldc, int group_count, const int* group_sizes);
void cblas_cgemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* trans_a, const CBLAS_TRANSPOSE* trans_b,
                       const int* m, const int* n, const int* k, const void* alpha, const void** a,
                       const int* lda, const void** b, const int* ldb, const void* beta, void** c,
                       const int* ldc, int group_count, const int* group_sizes);
void cblas_zgemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* trans_a, const CBLAS_TRANSPOSE* trans_b,
                       const int* m, const int* n, const int* k, const void* alpha, const void** a,
                       const int* lda, const void** b, const int* ldb, const void* beta, void** c,
                       const int* ldc, int group_count, const int* group_sizes);

/* 16-bit elements, with sums kept in float */
void cblas_hgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m, int n, int k,
                 offblas_half alpha, const offblas_half* a, int lda, const offblas_half* b, int ldb,
                 offblas_half beta, offblas_half* c, int ldc);
void cblas_hgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, offblas_half alpha,
                 const offblas_half* a, int lda, const offblas_half* x, int incx, offblas_half beta,
                 offblas_half* y, int incy);
void cblas_hger(CBLAS_LAYOUT layout, int m, int n, offblas_half alpha, const offblas_half* x, int incx,
                const offblas_half* y, int incy, offblas_half* a, int lda);
void cblas_haxpy(int n, offblas_half alpha, const offblas_half* x, int incx, offblas_half* y, int incy);
float cblas_hdot(int n, const offblas_half* x, int incx, const offblas_half* y, int incy);
void cblas_htrsm(CBLAS_LAYOUT layout, CBLAS_SIDE side, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans,
                 CBLAS_DIAG diag, int m, int n, offblas_half alpha, const offblas_half* a, int lda,
                 offblas_half* b, int ldb);
CBLAS_INDEX cblas_ihamax(int n, const offblas_half* x, int incx);
CBLAS_INDEX cblas_ihamin(int n, const offblas_half* x, int incx);
void cblas_shgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m, int n, int k,
                  float alpha, const offblas_half* a, int lda, const offblas_half* b, int ldb, float beta,
                  float* c, int ldc);
void cblas_sbgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans_a, CBLAS_TRANSPOSE trans_b, int m, int n, int k,
                  float alpha, const offblas_bfloat* a, int lda, const offblas_bfloat* b, int ldb, float beta,
                  float* c, int ldc);

#ifdef __cplusplus
}
#endif

#endif
