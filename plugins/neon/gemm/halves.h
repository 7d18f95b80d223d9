/* Float products in half precision. B is packed as halves, so that two neighbouring vectors of it
 * fill a register, and A is narrowed as it is loaded.
 *
 * While a tile is open, products gather in half-precision sums, which lie in the unused lower rows
 * of the tile. Closing adds them to the float32 sums. */
#ifndef NEON_GEMM_HALVES_H
#define NEON_GEMM_HALVES_H

#define GEMM_OPENS_TILES

INLINE int registers_across(const tile *t)
{
    return (t->vectors + 1) / 2;
}

INLINE vec *half_sum(tile *t, int row, int index)
{
    return &t->sum[TILE_MAX_ROWS / 2 + row][index];
}

INLINE void gemm_open(tile *t)
{
    UNROLLED_FOR (i, t->rows)
        UNROLLED_FOR (index, registers_across(t))
            *half_sum(t, i, index) = (vec){ 0 };
}

/* In order, since a compiler would widen every sum first and run out of registers. */
INLINE void gemm_close(tile *t)
{
    UNROLLED_FOR (i, t->rows) {
        vec wide[GEMM_MAX_VECTORS];
        UNROLLED_FOR (j, t->vectors) {
            if (j % 2)
                __asm__ volatile("fcvtl2 %0.4s, %1.8h"
                                 : "=w"(wide[j])
                                 : "w"(*half_sum(t, i, j / 2)));
            else
                __asm__ volatile("fcvtl %0.4s, %1.4h"
                                 : "=w"(wide[j])
                                 : "w"(*half_sum(t, i, j / 2)));
        }
        UNROLLED_FOR (j, t->vectors)
            __asm__ volatile("fadd %0.4s, %0.4s, %1.4s" : "+w"(t->sum[i][j]) : "w"(wide[j]));
    }
}

INLINE vec load_halves(const tile *t, const char *b, int index)
{
    const int unit = index / registers_across(t), j = index % registers_across(t) * 2;
    return load_in_order(b + (size_t)(unit * t->vectors + j) * 8, j + 1 < t->vectors ? 16 : 8);
}

INLINE void multiply_units(gemm_kind kind, tile *t, int units, const char *const *a, size_t at,
                           const char *b)
{
    (void)kind;
    const int across = registers_across(t), count = units * across;
    vec rows[GEMM_MAX_ROWS], weights[GEMM_STRIDE_UNITS * GEMM_MAX_VECTORS];
    UNROLLED_FOR (i, t->rows)
        rows[i] = load_in_order(a[i] + at, 4 * (size_t)units);
    UNROLLED_FOR (next, count + 1) {
        const int now = next - 1;
        if (next < count)
            weights[next] = load_halves(t, b, next);
        if (next == 0)
            UNROLLED_FOR (i, t->rows)
                __asm__ volatile("fcvtn %0.4h, %0.4s" : "+x"(rows[i]));
        else
            UNROLLED_FOR (i, t->rows)
                WITH_UNIT(now / across,
                          __asm__ volatile("fmla %0.8h, %1.8h, %2.h[%3]"
                                           : "+w"(*half_sum(t, i, now % across))
                                           : "w"(weights[now]), "x"(rows[i]), "i"(UNIT)));
    }
}

#endif
