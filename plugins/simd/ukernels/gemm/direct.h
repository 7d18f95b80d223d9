/* Products of int16 by int16, whose sums need more than 32 bits. Doubles hold them exactly. */
#ifndef SIMD_UKERNELS_GEMM_DIRECT_H
#define SIMD_UKERNELS_GEMM_DIRECT_H

#include "simd/types.h"

enum { DIRECT_ROWS = 4, DIRECT_COLUMNS = 16 };

/* sums = x w + bias, rounded once. There are DIRECT_ROWS rows, and columns are rounded up to a
 * multiple of DIRECT_COLUMNS: `sums` and `bias` have room for that, and `w` has slack. */
typedef struct direct_job {
    float *sums;
    const float *x, *w; /* Dense, as [rows][depth] and [depth][columns]. */
    const double *bias;
    size_t depth, columns;
    double *wide_x; /* Room for x. */
} direct_job;

typedef struct direct_ukernels {
    void (*multiply)(const direct_job *job);
} direct_ukernels;

#endif
