/* What attention, rotary embeddings and products of one row need besides the matrix tiles. */
#include "simd/ukernels/attention/attention.h"
#include "simd/ukernels/norm/row.h"

#include <float.h>

/* The rows of a strided matrix may lie too far apart for the CPU to fetch ahead. */
enum { ROWS_AHEAD = 16 };

INLINE vec masked(vec product, vec scale, vec mask, bool selects)
{
    const vec sum = vec_muladd(product, scale, mask);
    return selects ? vec_select(mask == 0, sum, mask) : sum;
}

/* The queries lie along the lanes, so no sum or maximum crosses them. */
INLINE void softmax_vectors(int vectors, score_job job)
{
    const vec scale = vec_splat(job.scale);
    vec top[BLOCK_VECTORS], sum[BLOCK_VECTORS];
    UNROLLED_FOR (i, vectors)
        top[i] = vec_load(job.tops + i * VEC_LANES);
    float *const end = job.scores + job.keys * (size_t)vectors * VEC_LANES;
    for (float *row = job.scores; row < end; row += vectors * VEC_LANES, job.mask += job.mask_step)
        UNROLLED_FOR (i, vectors) {
            const vec mask =
                job.mask_varies ? vec_load(job.mask + i * VEC_LANES) : vec_splat(*job.mask);
            const vec score = masked(vec_load(row + i * VEC_LANES), scale, mask, job.selects);
            vec_store(row + i * VEC_LANES, score);
            top[i] = vec_max(top[i], score);
        }
    UNROLLED_FOR (i, vectors) {
        const vec factor = vec_exp2((vec_load(job.tops + i * VEC_LANES) - top[i]) * (float)M_LOG2E);
        vec_store(job.tops + i * VEC_LANES, top[i]);
        vec_store(job.factors + i * VEC_LANES, factor);
        sum[i] = vec_load(job.sums + i * VEC_LANES) * factor;
    }
    for (float *row = job.scores; row < end; row += vectors * VEC_LANES)
        UNROLLED_FOR (i, vectors) {
            const vec power = vec_exp2((vec_load(row + i * VEC_LANES) - top[i]) * (float)M_LOG2E);
            vec_store(row + i * VEC_LANES, power);
            sum[i] += power;
        }
    UNROLLED_FOR (i, vectors)
        vec_store(job.sums + i * VEC_LANES, sum[i]);
}

static void online_softmax(const score_job *job)
{
    UNROLLED_FOR (i, BLOCK_VECTORS)
        if (job->vectors == (size_t)i + 1)
            softmax_vectors(i + 1, *job);
}

static void scale_columns(float *values, const float *factors, size_t rows, size_t vectors)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < vectors; i++, values += VEC_LANES)
            vec_store(values, vec_load(values) * vec_load(factors + i * VEC_LANES));
}

static void divide_columns(float *values, const float *divisors, size_t rows, size_t vectors)
{
    vec inverses[BLOCK_VECTORS];
    for (size_t i = 0; i < vectors; i++)
        inverses[i] = 1 / vec_load(divisors + i * VEC_LANES);
    scale_columns(values, (const float *)inverses, rows, vectors);
}

/* Even and odd rows have their own sums, to hide the latency. */
INLINE void add_rows(int vectors, const vector_product *job, size_t at, size_t count)
{
    vec sum[2][BLOCK_VECTORS] = { 0 };
    if (job->adds)
        UNROLLED_FOR (i, vectors)
            sum[0][i] = vec_load_part(job->y + at + i * VEC_LANES, count);
    for (size_t k = 0; k < job->depth; k += 2)
        UNROLLED_FOR (odd, 2) {
            const float *row = job->matrix + (ptrdiff_t)(k + odd) * job->depth_stride + at;
            UNROLLED_FOR (i, vectors * VEC_BYTES / 64)
                __builtin_prefetch(job->ahead + (ptrdiff_t)(k + odd) * job->ahead_stride + at +
                                   i * 16);
            UNROLLED_FOR (i, vectors)
                if (k + odd < job->depth)
                    sum[odd][i] = vec_muladd(vec_load_part(row + i * VEC_LANES, count),
                                             vec_splat(job->x[k + odd]), sum[odd][i]);
        }
    UNROLLED_FOR (i, vectors)
        vec_store_part(job->y + at + i * VEC_LANES, sum[0][i] + sum[1][i], count);
}

/* Past the last column, a block repeats that one. */
INLINE void dot_columns(int rows, vector_product job)
{
    const size_t rest = job.depth % VEC_LANES, whole = job.depth - rest;
    for (size_t first = 0; first < job.columns; first += BLOCK_VECTORS) {
        const float *column[BLOCK_VECTORS];
        vec sum[VECTOR_PRODUCT_MOST_ROWS][BLOCK_VECTORS] = { 0 };
        UNROLLED_FOR (i, BLOCK_VECTORS)
            column[i] = job.matrix + (ptrdiff_t)MIN(first + i, job.columns - 1) * job.column_stride;
        for (size_t k = 0; k < whole; k += VEC_LANES)
            UNROLLED_FOR (i, BLOCK_VECTORS) {
                __builtin_prefetch(job.ahead + (ptrdiff_t)(first + i) * job.ahead_stride + k);
                const vec values = vec_load(column[i] + k);
                UNROLLED_FOR (row, rows)
                    sum[row][i] =
                        vec_muladd(values, vec_load(job.x + row * job.x_stride + k), sum[row][i]);
            }
        UNROLLED_FOR (row, rows) {
            if (rest) {
                const vec x = vec_load_first(job.x + row * job.x_stride + whole, rest);
                UNROLLED_FOR (i, BLOCK_VECTORS)
                    sum[row][i] =
                        vec_muladd(vec_load_first(column[i] + whole, rest), x, sum[row][i]);
            }
            float *y = job.y + row * job.y_stride;
            UNROLLED_FOR (i, BLOCK_VECTORS)
                y[MIN(first + i, job.columns - 1)] = vec_total(sum[row][i]);
        }
    }
}

static void times_matrix(const vector_product *given)
{
    vector_product own = *given, *job = &own;
    const bool dots = job->more_rows || (!job->adds && job->depth_stride == 1 &&
                                         (job->column_stride != 1 || job->columns == 1));
    if (!job->ahead) {
        job->ahead_stride = dots ? job->column_stride : job->depth_stride;
        job->ahead = job->matrix + ROWS_AHEAD * job->ahead_stride;
    }
    if (dots) {
        UNROLLED_FOR (more, VECTOR_PRODUCT_MOST_ROWS)
            if (job->more_rows == (size_t)more)
                dot_columns(1 + more, *job);
        return;
    }
    size_t at = 0;
    for (; at + BLOCK_LANES <= job->columns; at += BLOCK_LANES)
        add_rows(BLOCK_VECTORS, job, at, VEC_LANES);
    for (; at + VEC_LANES <= job->columns; at += VEC_LANES)
        add_rows(1, job, at, VEC_LANES);
    if (at < job->columns)
        add_rows(1, job, at, job->columns % VEC_LANES);
}

/* The top is finite, so that a part whose keys are all hidden has weights of 0. */
static partial_softmax softmax_part(float *scores, const float *mask, size_t keys, float scale,
                                    bool selects)
{
    for (size_t at = 0; at < keys; at += VEC_LANES)
        vec_store(scores + at,
                  masked(vec_load(scores + at), vec_splat(scale), vec_load(mask + at), selects));
    const float greatest = row_greatest(scores, keys, 1), top = MAX(greatest, -FLT_MAX);
    return (partial_softmax){ top, row_exp2(scores, scores, keys, top, (float)M_LOG2E) };
}

static size_t visible_end(const float *mask, size_t keys, float hidden)
{
    while (keys >= VEC_LANES && !vec_any(~(vec_load(mask + keys - VEC_LANES) <= hidden)))
        keys -= VEC_LANES;
    while (keys && mask[keys - 1] <= hidden)
        keys--;
    return keys;
}

INLINE vec with_neighbours_swapped(vec x)
{
    typedef uint64_t pairs __attribute__((vector_size(VEC_BYTES)));
    return (vec)((pairs)x << 32 | (pairs)x >> 32);
}

static void rope_row(const rope_job *job, float *y, const float *x, const float *sines,
                     const float *cosines)
{
    static const float signs[] = { -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1 };
    const size_t half = job->length / 2;
    if (half < VEC_LANES) {
        for (size_t i = 0, apart = job->interleaved ? 1 : half; i < job->length; i++) {
            const bool second = job->interleaved ? i % 2 : i >= half;
            y[i] = x[i] * cosines[i] + (second ? x[i - apart] : -x[i + apart]) * sines[i];
        }
    } else if (job->interleaved) {
        FOR_PIECES (at, VEC_LANES, job->length) {
            const vec own = vec_load(x + at),
                      other = with_neighbours_swapped(own) * vec_load(signs);
            vec_store(y + at, own * vec_load(cosines + at) + other * vec_load(sines + at));
        }
    } else {
        FOR_PIECES (at, VEC_LANES, half) {
            const vec a = vec_load(x + at), b = vec_load(x + half + at);
            vec_store(y + at, a * vec_load(cosines + at) - b * vec_load(sines + at));
            vec_store(y + half + at,
                      b * vec_load(cosines + half + at) + a * vec_load(sines + half + at));
        }
    }
}

static void rope(const rope_job *job)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)job->rows; row++)
        rope_row(job, job->to + (size_t)row * job->length, job->from[0] + row * job->stride[0],
                 job->from[1] + row * job->stride[1], job->from[2] + row * job->stride[2]);
}

const attention_ukernels ISA_NAME(attention) = {
    online_softmax, scale_columns, divide_columns, times_matrix, softmax_part, visible_end, rope
};
