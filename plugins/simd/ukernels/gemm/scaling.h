/* Turning the operands of a float32 product into int16, for precision = fast.
 *
 * Each row of A and each column of B is scaled so that its Euclidean norm is at most the one below.
 * No dot product is larger than the product of the norms, so no sum passes 32 bits. */
#ifndef SIMD_UKERNELS_GEMM_SCALING_H
#define SIMD_UKERNELS_GEMM_SCALING_H

#include "simd/ukernels/gemm/gemm.h"

/* Rounding adds at most the square root of the depth to a norm. These leave room for that. */
enum { SCALED_ROW_NORM = 32500, SCALED_COLUMN_NORM = 65000, SCALED_MOST_DEPTH = 1 << 15 };

/* One vector of columns in packed B. A weight is its int16 times its column's scale. */
typedef struct scaled_columns {
    char *units;
    size_t step; /* The bytes from one unit to the next. */
    float *scales;
} scaled_columns;

/* Their plans and jobs describe the floats. A row of int16 has all of its segments in one run. */
typedef struct gemm_scaling {
    /* Stores the rows `stride` bytes apart, and their scales. Each output needs a vector of slack.
     * The scale is NaN for a row that holds NaN, and infinite if its sum of squares is. */
    void (*scale_rows)(const gemm_plan *plan, const gemm_job *job, cpu_range rows, char *to,
                       size_t stride, float *scales);
    /* Does gemm_pack_vector's work. Only a weight of 0 becomes 0. */
    void (*scale_columns)(const gemm_plan *plan, const void *columns, size_t stride,
                          scaled_columns to);
    /* Stores a row's sums for one vector of columns, and computes them in floats. */
    void (*sum_in_floats)(const gemm_plan *plan, const gemm_job *job, size_t row,
                          scaled_columns columns, float *sums);
} gemm_scaling;

#endif
