/* From the sums of lowbit.h's products to their results. */
#ifndef SIMD_UKERNELS_GEMM_LOWBIT_FINISH_H
#define SIMD_UKERNELS_GEMM_LOWBIT_FINISH_H

#include "simd/ukernels/gemm/lowbit_i8.h"

/* Each vector of a tile that has any of the `columns`. */
#define FOR_VECTORS(i, j, rows, columns) \
    UNROLLED_FOR (i, rows)               \
        UNROLLED_FOR (j, LOWBIT_VECTORS) \
            if ((size_t)(j)*VEC_LANES < (columns))

INLINE bool clamps(float_range range)
{
    return range.min > -INFINITY || range.max < INFINITY;
}

/* A vector of each row of a panel's tail. */
typedef struct column_terms {
    vec factor, total, bias;
} column_terms;

INLINE column_terms column_terms_at(const float *tail, int vector)
{
    const float *column = tail + vector * VEC_LANES;
    return (column_terms){ vec_load(column + LOWBIT_FACTOR * WIDTH),
                           vec_load(column + LOWBIT_TOTAL * WIDTH),
                           vec_load(column + LOWBIT_BIAS * WIDTH) };
}

INLINE vec scaled_sums(column_terms terms, dynamic_quant quant, vec sums)
{
    return vec_muladd(vec_muladd(-terms.total, vec_splat((float)quant.zero_point), sums),
                      terms.factor * quant.scale, terms.bias);
}

/* A tile of `rows` by one panel, of which `columns` exist. */
INLINE void store_results(int rows, size_t columns, vec y[][LOWBIT_VECTORS], lowbit_result result)
{
    if (result.residual)
        FOR_VECTORS (i, j, rows, columns)
            y[i][j] += vec_load_part(result.residual + i * result.stride + j * VEC_LANES,
                                     MIN(columns - j * VEC_LANES, VEC_LANES));
    if (clamps(result.clamp))
        FOR_VECTORS (i, j, rows, columns)
            y[i][j] = vec_clamp(y[i][j], vec_splat(result.clamp.min), vec_splat(result.clamp.max));
    FOR_VECTORS (i, j, rows, columns)
        vec_store_part(result.y + i * result.stride + j * VEC_LANES, y[i][j],
                       MIN(columns - j * VEC_LANES, VEC_LANES));
}

#endif
