/* The end of every matrix and depthwise tile: cpu_epilogue applied to sums in registers. */
#ifndef SIMD_UKERNELS_GEMM_EPILOGUE_H
#define SIMD_UKERNELS_GEMM_EPILOGUE_H

#include "simd/ukernels/gemm/gemm.h"
#include "simd/ukernels/real.h"

#include <math.h>

enum { TILE_MAX_ROWS = 8 };

/* `rows` and `vectors` are constants once inlined. Integer sums are held as their bits. */
typedef struct tile {
    int rows, vectors;
    size_t *column;
    vec (*sum)[GEMM_MAX_VECTORS];
} tile;

/* The arrays lie apart from the counts, so that the compiler knows those when it unrolls. */
#define DECLARE_TILE(t, rows, vectors)            \
    size_t t##_column[GEMM_MAX_VECTORS];          \
    vec t##_sum[TILE_MAX_ROWS][GEMM_MAX_VECTORS]; \
    tile t = { rows, vectors, t##_column, t##_sum }

#define FOR_TILE(t, i, j)          \
    UNROLLED_FOR (j, (t)->vectors) \
        UNROLLED_FOR (i, (t)->rows)

/* Stops the compiler from keeping a register for every multiple of a stride. */
#define ADVANCE(pointer, bytes)      \
    do {                             \
        (pointer) += (bytes);        \
        __asm__("" : "+r"(pointer)); \
    } while (0)

INLINE void tile_begin(tile *t, const void *bias)
{
    UNROLLED_FOR (j, t->vectors) {
        const vec first = bias ? vec_load((const real *)bias + t->column[j]) : (vec){ 0 };
        UNROLLED_FOR (i, t->rows)
            t->sum[i][j] = first;
    }
}

INLINE void tile_add(tile *t, const char *from, size_t stride)
{
    UNROLLED_FOR (i, t->rows) {
        UNROLLED_FOR (j, t->vectors)
            t->sum[i][j] = real_add(t->sum[i][j], vec_load((const real *)from + t->column[j]));
        ADVANCE(from, stride);
    }
}

INLINE void tile_scale(tile *t, const float *scale)
{
    FOR_TILE (t, i, j)
        t->sum[i][j] = vec_in_order(t->sum[i][j] * vec_load(scale + t->column[j]));
}

INLINE void tile_clamp(tile *t, const cpu_epilogue *epilogue)
{
    const vec low = vec_splat(epilogue->min), high = vec_splat(epilogue->max);
    FOR_TILE (t, i, j)
        t->sum[i][j] = vec_clamp(t->sum[i][j], low, high);
}

INLINE void tile_store(const tile *t, char *to, size_t stride)
{
    UNROLLED_FOR (i, t->rows) {
        UNROLLED_FOR (j, t->vectors)
            vec_store((real *)to + t->column[j], t->sum[i][j]);
        ADVANCE(to, stride);
    }
}

INLINE void tile_epilogue_float(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    if (epilogue->clamps) {
        FOR_TILE (t, i, j)
            t->sum[i][j] = real_max(real_splat(epilogue->min), t->sum[i][j]);
        if (epilogue->max < INFINITY)
            FOR_TILE (t, i, j)
                t->sum[i][j] = real_min(real_splat(epilogue->max), t->sum[i][j]);
    }
    if (epilogue->slope)
        FOR_TILE (t, i, j) {
            const vec x = t->sum[i][j],
                      slope = vec_load((const real *)epilogue->slope + t->column[j]);
            t->sum[i][j] = real_muladd(real_min((vec){ 0 }, x), slope, real_max((vec){ 0 }, x));
        }
    tile_store(t, to, stride);
}

#include "epilogue_isa.h"

INLINE void tile_store_rounded(const tile *t, plait_dtype dtype, size_t element_bytes, int32_t zero,
                               char *to, size_t stride)
{
    UNROLLED_FOR (i, t->rows) {
        UNROLLED_FOR (j, t->vectors)
            vec_store_rounded(dtype, ivec_splat(zero), to + t->column[j] * element_bytes,
                              t->sum[i][j]);
        ADVANCE(to, stride);
    }
}

/* The sums are floats by now. */
INLINE void tile_epilogue_quantised(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    tile_scale(t, epilogue->scale);
    const plait_dtype dtype = epilogue->form.dtype;
    if (dtype != PLAIT_F32 && tile_store_integers(t, epilogue, to, stride))
        return;
    tile_clamp(t, epilogue);
    if (dtype == PLAIT_F32)
        tile_store_rounded(t, PLAIT_F32, 4, 0, to, stride);
    else if (dtype == PLAIT_I16)
        tile_store_rounded(t, PLAIT_I16, 2, 0, to, stride);
    else
        tile_store_rounded(t, PLAIT_I8, 1, epilogue->form.zero, to, stride);
}

#endif
