/* A long sum of halves would drift, so it is cut into *runs*. Each begins from 0, and is added to
 * totals that wait in memory. For any other type, a run is a whole segment. */
#ifndef SIMD_UKERNELS_GEMM_RUNS_H
#define SIMD_UKERNELS_GEMM_RUNS_H

#include "simd/ukernels/gemm/epilogue.h"

enum { RUN_UNITS = 64, LONGEST_RUN_UNITS = RUN_UNITS * 3 / 2 };

typedef struct runs {
    size_t units; /* That the tile's sums hold. */
    bool has_totals;
    volatile vec (*totals)[GEMM_MAX_VECTORS];
} runs;

#define DECLARE_RUNS(r)                                       \
    volatile vec r##_totals[TILE_MAX_ROWS][GEMM_MAX_VECTORS]; \
    runs r = { .totals = r##_totals }

INLINE void add_totals(tile *t, const runs *r)
{
    if (REAL_IS_HALF && __builtin_expect(r->has_totals, false))
        UNROLLED_FOR (j, t->vectors) {
            vec totals[TILE_MAX_ROWS];
            UNROLLED_FOR (i, t->rows)
                totals[i] = r->totals[i][j];
            UNROLLED_FOR (i, t->rows)
                t->sum[i][j] = real_add(t->sum[i][j], totals[i]);
        }
}

/* Returns how many of a segment's `left` units the sums may take next. */
INLINE size_t begin_run(tile *t, runs *r, size_t left)
{
    if (!REAL_IS_HALF)
        return left;
    size_t units = left;
    if (__builtin_expect(r->units + left > LONGEST_RUN_UNITS, false)) {
        units = left > LONGEST_RUN_UNITS ? RUN_UNITS : left;
        if (r->units) {
            add_totals(t, r);
            FOR_TILE (t, i, j) {
                r->totals[i][j] = t->sum[i][j];
                t->sum[i][j] = (vec){ 0 };
            }
            r->has_totals = true;
            r->units = 0;
        }
    }
    r->units += units;
    return units;
}

#endif
