/* Maxima of halves, two to a column, and their sums in float32. */
#include "simd/ukernels/reduce/columns.h"

extern const reduce_ukernels reduce_armv8[REDUCE_KIND_COUNT];

enum { GATHERED_ROWS = 4 };

/* Quarters of a few rows add up in half precision with no overflow, and are widened once. */
INLINE void add_rows(int rows, int vectors, const char *from, size_t stride, vec totals[][2])
{
    const hvec share = hvec_splat(1.0F / GATHERED_ROWS);
    hvec sums[BLOCK_VECTORS];
    UNROLLED_FOR (row, rows)
        UNROLLED_FOR (i, vectors) {
            const hvec next = (hvec)vec_load(from + row * stride + i * VEC_BYTES);
            sums[i] = rows == 1 ? next : row ? vfmaq_f16(sums[i], next, share) : next * share;
        }
    UNROLLED_FOR (i, vectors) {
        const vec whole = vec_splat(rows == 1 ? 1 : GATHERED_ROWS);
        totals[i][0] = vec_fma(vcvt_f32_f16(vget_low_f16(sums[i])), whole, totals[i][0]);
        totals[i][1] = vec_fma(vcvt_high_f32_f16(sums[i]), whole, totals[i][1]);
    }
}

INLINE void sum_halves(int vectors, reduce_job job)
{
    for (size_t group = 0; group < job.groups; group++)
        FOR_PIECES (at, (size_t)vectors * REAL_LANES, job.columns) {
            const char *from =
                (const char *)job.from + group * job.group_stride + at * sizeof(real);
            vec totals[BLOCK_VECTORS][2] = { 0 };
            size_t row = 0;
            for (; row + GATHERED_ROWS <= job.rows; row += GATHERED_ROWS)
                add_rows(GATHERED_ROWS, vectors, from + row * job.row_stride, job.row_stride,
                         totals);
            for (; row < job.rows; row++)
                add_rows(1, vectors, from + row * job.row_stride, 0, totals);
            UNROLLED_FOR (i, 2 * vectors)
                vec_store((float *)job.to + group * job.columns + at + i * VEC_LANES,
                          totals[i / 2][i % 2]);
        }
}

/* Halves have at least a vector of columns. Partial sums come back as floats. */
static void sum_of_columns(const reduce_job *job)
{
    if (job->dtype != PLAIT_F16)
        reduce_armv8[REDUCE_SUM].columns(job);
    else if (job->columns >= BLOCK_VECTORS * REAL_LANES)
        sum_halves(BLOCK_VECTORS, *job);
    else
        sum_halves(1, *job);
}

static void max_of_columns(const reduce_job *job)
{
    reduce_columns(REDUCE_MAX_NUMBER, job);
}

const reduce_ukernels ISA_NAME(reduce)[REDUCE_KIND_COUNT] = {
    [REDUCE_SUM] = { 0, sum_of_columns },
    [REDUCE_MAX_NUMBER] = { 0xfc00fc00 /* Minus infinity, twice. */, max_of_columns },
};
