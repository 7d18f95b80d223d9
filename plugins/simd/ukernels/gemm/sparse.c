/* The float product for an A that is mostly zeros, as it often is after a ReLU. A row is multiplied
 * by several panels at once, and its zeros are skipped. Each weight is loaded for one use, so a
 * block of them must stay in the first-level cache. The sums have the dense micro-kernel's bits. */
#include "simd/ukernels/gemm/gemm.h"
#include "simd/vector.h"

/* A panel is as wide as the best dense tile. */
enum { PANEL_VECTORS = VEC_LANES == 4 ? 4 : 2, PANEL_BYTES = PANEL_VECTORS * VEC_BYTES };
enum { LEAST_PANELS = 8 / PANEL_VECTORS, MOST_PANELS = LEAST_PANELS + GEMM_SPARSE_WIDTHS - 1 };

/* A bit for each value that is not zero. */
INLINE uint64_t nonzero_bits(const char *row, size_t depth)
{
    uint64_t bits = 0;
    size_t k = 0;
#ifdef VEC_NONZERO_BITS_OF_16
    for (; k + 16 <= depth; k += 16)
        bits |= (uint64_t)VEC_NONZERO_BITS_OF_16((const float *)row + k) << k;
#endif
    for (; k < depth; k += VEC_LANES)
        bits |= (uint64_t)vec_nonzero_bits(vec_load(row + k * 4)) << k;
    return bits;
}

static size_t count_nonzero(const void *row, size_t depth)
{
    size_t count = 0;
    for (size_t k = 0; k < depth; k += VEC_LANES)
        count += (size_t)__builtin_popcount(vec_nonzero_bits(vec_load((const float *)row + k)));
    return count;
}

INLINE void epilogue_row(int vectors, vec *sum, const gemm_job *job, size_t at)
{
    if (job->residual)
        UNROLLED_FOR (j, vectors)
            sum[j] += vec_load((const char *)job->residual + at + (size_t)j * VEC_BYTES);
    if (job->epilogue->clamps)
        UNROLLED_FOR (j, vectors)
            sum[j] =
                vec_clamp(sum[j], vec_splat(job->epilogue->min), vec_splat(job->epilogue->max));
}

INLINE void sparse_block(int panels, const gemm_plan *plan, const gemm_job *job, size_t column,
                         cpu_range rows, cpu_range depth)
{
    const int vectors = panels * PANEL_VECTORS;
    const size_t count = depth.end - depth.first,
                 panel_stride = gemm_panel_units(plan) * PANEL_BYTES;
    const char *first =
        (const char *)job->packed + column * 4 * gemm_panel_units(plan) + depth.first * PANEL_BYTES;
    const char *b[MOST_PANELS];
    UNROLLED_FOR (p, panels)
        b[p] = first + p * panel_stride;
    /* What to fetch meanwhile: these panels' next block or, after the last, the next panels. */
    const size_t ahead = depth.end < plan->units
                             ? count * PANEL_BYTES
                             : panels * panel_stride - depth.first * PANEL_BYTES;
    const size_t pace = count * PANEL_BYTES / (rows.end - rows.first);

    const char *next = gemm_row_of(job, rows.first) + depth.first * 4;
    uint64_t next_bits = nonzero_bits(next, count);
    for (size_t row = rows.first; row < rows.end; row++) {
        const float *a = (const float *)next;
        uint64_t bits = next_bits;
        next = gemm_row_of(job, MIN(row + 1, rows.end - 1)) + depth.first * 4;
        next_bits = nonzero_bits(next, count);
        __builtin_prefetch(gemm_row_of(job, MIN(row + 3, rows.end - 1)) + depth.first * 4);
        const size_t at = row * job->c_stride + column * 4;
        const char *from = depth.first ? (const char *)job->c + at
                                       : (const char *)job->epilogue->bias + column * 4;
        vec sum[MOST_PANELS * PANEL_VECTORS];
        UNROLLED_FOR (j, vectors)
            sum[j] = vec_load(from + (size_t)j * VEC_BYTES);
        UNROLLED_FOR (p, panels)
            __builtin_prefetch(b[p] + ahead + (row - rows.first) * pace, 0, 2);
        for (; bits; bits &= bits - 1) {
            const size_t k = (size_t)__builtin_ctzll(bits);
            const vec x = vec_splat(a[k]);
            UNROLLED_FOR (j, vectors)
                sum[j] = vec_muladd(x,
                                    vec_load(b[j / PANEL_VECTORS] + k * PANEL_BYTES +
                                             j % PANEL_VECTORS * VEC_BYTES),
                                    sum[j]);
        }
        if (depth.end == plan->units)
            epilogue_row(vectors, sum, job, at);
        UNROLLED_FOR (j, vectors)
            vec_store((char *)job->c + at + (size_t)j * VEC_BYTES, sum[j]);
    }
}

#define SPARSE_BLOCK(extra)                                                               \
    static void sparse_##extra(const gemm_plan *plan, const gemm_job *job, size_t column, \
                               cpu_range rows, cpu_range depth)                           \
    {                                                                                     \
        sparse_block(LEAST_PANELS + (extra), plan, job, column, rows, depth);             \
    }
SPARSE_BLOCK(0)
SPARSE_BLOCK(1)
SPARSE_BLOCK(2)
SPARSE_BLOCK(3)

const gemm_sparse_ukernels ISA_NAME(gemm_sparse) = {
    PANEL_VECTORS, LEAST_PANELS, count_nonzero, { sparse_0, sparse_1, sparse_2, sparse_3 }
};
