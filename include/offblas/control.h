/* Controlling offblas from a running program. Any thread may call these at any time, except in a signal
 * handler. */
#ifndef OFFBLAS_CONTROL_H
#define OFFBLAS_CONTROL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes over the BLAS and LAPACK calls of the libraries that are loaded, and of those that are loaded later,
 * and NumPy's loops. It reads the OFFBLAS_ variables again, starts the device, and waits until that is open.
 *
 * Returns null, or a sentence that says why calls will stay on the CPU and what to do about it. */
const char* offblas_enable(void);

/* Sends every later call to the program's own library, and frees the device once running calls have ended. */
void offblas_disable(void);

/* The JSON report of this process so far, for the caller to free(). Null if there is no memory. */
char* offblas_report(void);

/* Promises that these bytes will neither change nor be freed until they are released. Operands within them
 * can then stay on the device, even where writes cannot be tracked. Returns 0, or -1 if the promise is of no
 * use. */
int offblas_keep(const void* memory, size_t bytes);

/* Ends one promise that was made with the same arguments. Returns 0, or -1 if there is none. */
int offblas_release(const void* memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
