#include "simd/ukernels/gemm/direct.h"

#include "simd/vector.h"

enum { DOUBLES = VEC_LANES / 2, VECTORS = 2 };
typedef float few_floats __attribute__((vector_size(VEC_BYTES / 2), aligned(4), may_alias));

INLINE void tile(const direct_job *job, size_t column)
{
    dvec sums[DIRECT_ROWS][VECTORS];
    UNROLLED_FOR (row, DIRECT_ROWS)
        UNROLLED_FOR (i, VECTORS)
            sums[row][i] = (dvec)vec_load(job->bias + column + i * DOUBLES);
    const float *w = job->w + column;
    for (size_t k = 0; k < job->depth; k++, w += job->columns)
        UNROLLED_FOR (i, VECTORS) {
            dvec weights = { 0 };
            UNROLLED_FOR (lane, DOUBLES)
                weights[lane] = w[i * DOUBLES + lane];
            UNROLLED_FOR (row, DIRECT_ROWS)
                sums[row][i] += job->wide_x[row * job->depth + k] * weights;
        }
    const size_t pitch = round_up(job->columns, DIRECT_COLUMNS);
    UNROLLED_FOR (row, DIRECT_ROWS)
        UNROLLED_FOR (i, VECTORS)
            *(few_floats *)(job->sums + row * pitch + column + i * DOUBLES) =
                __builtin_convertvector(sums[row][i], few_floats);
}

static void multiply(const direct_job *given)
{
    const direct_job job = *given;
    for (size_t i = 0; i < DIRECT_ROWS * job.depth; i++)
        job.wide_x[i] = job.x[i];
    for (size_t column = 0; column < job.columns; column += VECTORS * DOUBLES)
        tile(&job, column);
}

const direct_ukernels ISA_NAME(direct) = { multiply };
