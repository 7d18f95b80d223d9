/* 8-bit products with SMMLA, which multiplies two rows by two columns over two units.
 *
 * While a tile is open, sum[i][j] of an even row holds the first two columns of rows i and i + 1,
 * and sum[i + 1][j] holds their last two. An odd last row is paired with a row of zeros. */
#ifndef NEON_GEMM_MATRICES_H
#define NEON_GEMM_MATRICES_H

#include "gemm/pack.h"

#define GEMM_I8_CYCLES 0.28
#define GEMM_I8_PACK neon_pack_matrices
#define GEMM_OPENS_TILES

/* In one build, paired_rows.c has interleaved A beforehand, so tiles begin on even rows. */
#ifdef NEON_PAIRED_ROWS
#undef GEMM_I8_SHAPES
#define GEMM_I8_SHAPES(X, kind) GEMM_LOW_SHAPES(X, kind) X(kind, 6, 3)
#define GEMM_LOOPS (&neon_paired_rows)
#define ROWS_ARE_PAIRED true
#else
#define ROWS_ARE_PAIRED false
#endif

/* The exchange is its own inverse. */
INLINE void gemm_close(tile *t)
{
    UNROLLED_FOR (pair, (t->rows + 1) / 2)
        UNROLLED_FOR (j, t->vectors) {
            const vec upper = t->sum[2 * pair][j], lower = t->sum[2 * pair + 1][j];
            UNROLLED_FOR (half, 2)
                t->sum[2 * pair + half][j] = halves_of(half, upper, lower);
        }
}

INLINE void gemm_open(tile *t)
{
    if (t->rows % 2)
        UNROLLED_FOR (j, t->vectors)
            t->sum[t->rows][j] = (vec){ 0 };
    gemm_close(t);
}

/* Two rows or two columns. A lone unit gains a unit of zeros here. */
INLINE vec load_two(const char *from, int units)
{
    if (units == 1)
        return vzip1q_f32(load_in_order(from, 8), (vec){ 0 });
    return load_in_order(from, VEC_BYTES);
}

/* Two columns of vector `index / 2`, counting on through the pairs of units. A lone unit is stored
 * as for SDOT. */
INLINE vec load_columns(const tile *t, int units, const char *b, int index)
{
    if (units == 1)
        return load_two(b + (size_t)index * 8, units);
    const int unit = index / (2 * t->vectors) * 2 + index % 2, j = index / 2 % t->vectors;
    return load_in_order(b + (size_t)(unit * t->vectors + j) * VEC_BYTES, VEC_BYTES);
}

INLINE void multiply_units(gemm_kind kind, tile *t, int units, const char *const *a, size_t at,
                           const char *b)
{
    (void)kind;
    const int pairs = (t->rows + 1) / 2, across = 2 * t->vectors, count = (units + 1) / 2 * across;
    vec rows[GEMM_MAX_ROWS], paired[2][GEMM_MAX_ROWS / 2], columns[4 * GEMM_MAX_VECTORS];
    UNROLLED_FOR (i, ROWS_ARE_PAIRED ? 0 : 2 * pairs)
        rows[i] = i < t->rows ? load_in_order(a[i] + at, 4 * (size_t)units) : (vec){ 0 };
    UNROLLED_FOR (next, count + LOADS_AHEAD) {
        const int now = next - LOADS_AHEAD;
        if (next < count)
            columns[next] = load_columns(t, units, b, next);
        if (next < (units + 1) / 2)
            UNROLLED_FOR (pair, pairs)
                paired[next][pair] = ROWS_ARE_PAIRED
                                         ? load_two(a[2 * pair] + 2 * at + next * VEC_BYTES, units)
                                         : halves_of(next, rows[2 * pair], rows[2 * pair + 1]);
        if (now >= 0)
            UNROLLED_FOR (pair, pairs)
                __asm__ volatile("smmla %0.4s, %1.16b, %2.16b"
                                 : "+w"(t->sum[2 * pair + now % 2][now % across / 2])
                                 : "w"(paired[now / across][pair]), "w"(columns[now]));
    }
}

#endif
