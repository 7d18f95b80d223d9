#include "simd/ukernels/gemm/matvec.h"

#include "simd/ukernels/block.h"
#include "simd/ukernels/gemm/epilogue.h"

static int32_t dot_i16(const int16_t *a, const int16_t *b, size_t count)
{
    enum { I16_LANES = VEC_BYTES / 2 };
    uvec sums = { 0 };
    for (size_t at = 0; at < count; at += MATVEC_I16_GRAIN)
        UNROLLED_FOR (i, MATVEC_I16_GRAIN / I16_LANES)
            sums += (uvec)ivec_dot_i16((ivec)bvec_load(a + at + i * I16_LANES),
                                       (ivec)bvec_load(b + at + i * I16_LANES));
    uint32_t sum = 0;
    for (int lane = 0; lane < VEC_LANES; lane++)
        sum += sums[lane];
    return (int32_t)sum;
}

static size_t list_nonzero(const float *row, size_t depth, uint16_t *positions)
{
    uint16_t *next = positions;
    for (size_t first = 0; first < depth; first += 64) {
        uint64_t bits = 0;
        for (size_t at = first; at < MIN(first + 64, depth); at += VEC_LANES) {
            const vec x = vec_load_first(row + at, MIN(depth - at, VEC_LANES));
            bits |= (uint64_t)vec_nonzero_bits(x) << (at - first);
        }
        for (; bits; bits &= bits - 1)
            *next++ = (uint16_t)(first + (size_t)__builtin_ctzll(bits));
    }
    return (size_t)(next - positions);
}

/* The sums have the dense micro-kernel's bits. */
INLINE void sparse_panel(int vectors, const gemm_plan *plan, const gemm_job *job, size_t first,
                         const uint16_t *positions, size_t count)
{
    const char *panel = (const char *)job->packed + first * gemm_panel_units(plan) * VEC_BYTES;
    DECLARE_TILE(t, 1, vectors);
    UNROLLED_FOR (j, vectors)
        t.column[j] = MIN((first + (size_t)j) * VEC_LANES, plan->n - VEC_LANES);
    tile_begin(&t, job->epilogue->bias);
    const size_t panel_bytes = gemm_panel_units(plan) * vectors * VEC_BYTES;
    const float *const row = job->a;
    for (const uint16_t *const end = positions + count; positions != end; positions++) {
        const vec x = vec_splat(row[*positions]);
        const char *weights = panel;
        ADVANCE(weights, (size_t)*positions * vectors * VEC_BYTES);
        if (VEC_LANES == 4) /* The same row of the next panel, which is one line. */
            __builtin_prefetch(weights + panel_bytes);
        UNROLLED_FOR (j, vectors)
            t.sum[0][j] = vec_muladd(x, vec_load(weights + j * VEC_BYTES), t.sum[0][j]);
    }
    if (job->residual)
        UNROLLED_FOR (j, vectors)
            t.sum[0][j] += vec_load((const float *)job->residual + t.column[j]);
    tile_epilogue_float(&t, job->epilogue, job->c, 0);
}

static void run_sparse(const gemm_plan *plan, const gemm_job *job, cpu_range vectors,
                       const uint16_t *positions, size_t count)
{
    for (size_t first = vectors.first; first < vectors.end; first += plan->panel_vectors)
        UNROLLED_FOR (i, GEMM_MAX_VECTORS)
            if (MIN(plan->panel_vectors, plan->vectors - first) == (size_t)i + 1)
                sparse_panel(i + 1, plan, job, first, positions, count);
}

const matvec_ukernels ISA_NAME(matvec) = { dot_i16, list_nonzero, run_sparse };
