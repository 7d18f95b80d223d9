/* Products of one row with constant weights, where the matrix kernels would waste work. */
#ifndef SIMD_KERNELS_MATVEC_H
#define SIMD_KERNELS_MATVEC_H

#include "simd/gemm.h"

enum { MATVEC_WORD_GRAIN = 32, MATVEC_MOST_SPARSE_DEPTH = UINT16_MAX };

typedef struct matvec_kernels {
    /* The sum of a[i] * b[i]. `count` is a multiple of MATVEC_WORD_GRAIN. */
    int32_t (*dot_words)(const int16_t *a, const int16_t *b, size_t count);
    /* Lists the positions of a float32 row that are not zero, and returns how many there are. */
    size_t (*list_nonzero)(const float *row, size_t depth, uint16_t *positions);
    /* Some vectors of a job with one float32 row, from those positions alone. */
    void (*run_sparse)(const gemm_plan *plan, const gemm_job *job, cpu_range vectors,
                       const uint16_t *positions, size_t count);
} matvec_kernels;

#endif
