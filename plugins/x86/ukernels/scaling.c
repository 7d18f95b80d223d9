#include "simd/ukernels/gemm/scaling.h"
#include "simd/ukernels/block.h"

#include <float.h>

enum { PAIR_LANES = 2 * VEC_LANES }; /* The int16 in a vector. */

/* More than all the squares of a row that are too small for a float. */
static const float LOST_SQUARES = FLT_MIN * SCALED_MOST_DEPTH;

INLINE size_t segment_offset(const gemm_job *job, size_t segment)
{
    return job->segment_offsets ? (size_t)job->segment_offsets[segment] : 0;
}

/* Two vectors, of which only the first `count` lanes are read. The others are 0. */
INLINE void load_ragged_pair(const float *from, size_t count, vec pair[2])
{
    pair[0] = vec_load_part(from, MIN(count, VEC_LANES));
    pair[1] = count > VEC_LANES ? vec_load_part(from + VEC_LANES, count - VEC_LANES) : (vec){ 0 };
}

INLINE bvec round_pair(vec low, vec high)
{
    return bvec_of_i16((ivec[]){ vec_to_int(low), vec_to_int(high) });
}

/* Each lane has the sum of one row's squares. */
INLINE vec sum_squares(const gemm_plan *plan, const gemm_job *job, const char *const *rows)
{
    const size_t rest = plan->units % VEC_LANES;
    vec sums[VEC_LANES] = { 0 };
    for (size_t segment = 0; segment < plan->segments; segment++) {
        size_t at = segment_offset(job, segment);
        for (size_t left = plan->units / VEC_LANES; left; left--, at += VEC_BYTES)
            UNROLLED_FOR (i, VEC_LANES) {
                vec x = vec_load(rows[i] + at);
                VEC_KEEP_IN_REGISTER(x);
                sums[i] = vec_fma(x, x, sums[i]);
            }
        if (rest)
            UNROLLED_FOR (i, VEC_LANES) {
                const vec x = vec_load_first((const float *)(rows[i] + at), rest);
                sums[i] = vec_fma(x, x, sums[i]);
            }
    }
    vec_transpose(sums);
    vec total = sums[0];
    UNROLLED_FOR (i, VEC_LANES - 1)
        total += sums[i + 1];
    return total;
}

/* A ragged end is followed by zeros, which the next segment or row overwrites. */
INLINE void round_segment(const float *from, size_t count, float factor, int16_t *to)
{
    const size_t whole = count - count % PAIR_LANES;
    for (size_t at = 0; at < whole; at += PAIR_LANES)
        bvec_store(to + at, round_pair(vec_load(from + at) * factor,
                                       vec_load(from + at + VEC_LANES) * factor));
    if (whole == count)
        return;
    vec pair[2];
    load_ragged_pair(from + whole, count - whole, pair);
    bvec_store(to + whole, round_pair(pair[0] * factor, pair[1] * factor));
}

static void scale_rows(const gemm_plan *plan, const gemm_job *job, cpu_range rows, char *to,
                       size_t stride, float *scales)
{
    const size_t segments = plan->segments, depth = plan->units;
    for (size_t first = rows.first; first < rows.end; first += VEC_LANES, scales += VEC_LANES) {
        const size_t count = MIN(rows.end - first, VEC_LANES);
        const char *from[VEC_LANES];
        for (size_t i = 0; i < VEC_LANES; i++)
            from[i] = gemm_row_of(job, first + MIN(i, count - 1));
        const vec norms = vec_sqrt(sum_squares(plan, job, from) + LOST_SQUARES);
        const vec factors = (float)SCALED_ROW_NORM / norms;
        vec_store(scales, norms * (1.0F / SCALED_ROW_NORM));
        for (size_t i = 0; i < count; i++, to += stride)
            for (size_t segment = 0; segment < segments; segment++)
                round_segment((const float *)(from[i] + segment_offset(job, segment)), depth,
                              factors[i], (int16_t *)to + segment * depth);
    }
}

/* The least scale by which the norm and each weight fit. The squares are those of the weights over
 * the largest, so none overflows. */
static float column_scale(const float *column, size_t depth)
{
    vec peaks = vec_splat(FLT_MIN * SCALED_COLUMN_NORM), squares = { 0 };
    for (size_t at = 0; at < depth; at += VEC_LANES)
        peaks = vec_max(peaks, vec_abs(vec_load_part(column + at, MIN(depth - at, VEC_LANES))));
    const float peak = vec_greatest(peaks);
    for (size_t at = 0; at < depth; at += VEC_LANES) {
        const vec share = vec_load_part(column + at, MIN(depth - at, VEC_LANES)) / peak;
        squares += share * share;
    }
    const float by_norm = __builtin_sqrtf(vec_total(squares)) / SCALED_COLUMN_NORM;
    return peak * (by_norm < 1.0F / INT16_MAX ? 1.0F / INT16_MAX : by_norm); /* NaN stays NaN. */
}

/* A tiny weight becomes 1 or -1, so that an infinite input still gives the right infinity. */
INLINE vec scale_weights(vec weights, float factor)
{
    const vec size = vec_max(vec_splat(1), vec_abs(weights) * factor);
    return vec_select(weights == 0, weights, vec_select(weights < 0, -size, size));
}

static void scale_columns(const gemm_plan *plan, const void *columns, size_t stride,
                          scaled_columns to)
{
    const size_t depth = plan->segments * plan->units;
    const float *from[VEC_LANES];
    for (size_t i = 0; i < VEC_LANES; i++) {
        from[i] = (const float *)((const char *)columns + i * stride);
        to.scales[i] = column_scale(from[i], depth);
    }
    const vec factors = 1 / vec_load(to.scales);
    for (size_t at = 0; at < depth; at += PAIR_LANES) {
        const size_t count = MIN(depth - at, PAIR_LANES);
        vec units[VEC_LANES];
        for (size_t i = 0; i < VEC_LANES; i++) {
            vec pair[2];
            load_ragged_pair(from[i] + at, count, pair);
            units[i] = (vec)round_pair(scale_weights(pair[0], factors[i]),
                                       scale_weights(pair[1], factors[i]));
        }
        vec_transpose(units);
        for (size_t unit = 0; 2 * unit < count; unit++, to.units += to.step)
            vec_store(to.units, units[unit]);
    }
}

static void sum_in_floats(const gemm_plan *plan, const gemm_job *job, size_t row,
                          scaled_columns columns, float *sums)
{
    const vec scales = vec_load(columns.scales);
    vec total = { 0 };
    for (size_t segment = 0, k = 0; segment < plan->segments; segment++) {
        const float *a = (const float *)(gemm_row_of(job, row) + segment_offset(job, segment));
        for (size_t i = 0; i < plan->units; i++, k++) {
            const uvec pairs = (uvec)ivec_load(columns.units + k / 2 * columns.step);
            const ivec weights = (ivec)(k % 2 ? pairs : pairs << 16) >> 16;
            total = vec_fma(vec_splat(a[i]), vec_from_int(weights) * scales, total);
        }
    }
    vec_store(sums, total);
}

const gemm_scaling ISA_NAME(gemm_scaling) = { scale_rows, scale_columns, sum_in_floats };
