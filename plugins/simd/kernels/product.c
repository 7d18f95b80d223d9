/* What attention and products with a single row need besides the matrix kernels. */
#include "simd/kernels/tables.h"
#include "simd/kernels/transcendental.h"

/* The rows of one head lie too far apart in a key-value cache for the CPU to fetch ahead. */
enum { ROWS_AHEAD = 16 };

/* The queries lie along the lanes, so no sum or maximum crosses them. */
INLINE void weigh_vectors(int vectors, score_job job)
{
    const vec scale = vec_splat(job.scale);
    vec top[BLOCK_VECTORS], sum[BLOCK_VECTORS] = { 0 };
    UNROLLED_FOR (i, vectors)
        top[i] = vec_splat(-INFINITY);
    float *const end = job.scores + job.keys * (size_t)vectors * VEC_LANES;
    for (float *row = job.scores; row < end; row += vectors * VEC_LANES, job.mask += job.mask_step)
        UNROLLED_FOR (i, vectors) {
            const vec mask =
                job.mask_varies ? vec_load(job.mask + i * VEC_LANES) : vec_splat(*job.mask);
            const vec score = vec_fma(vec_load(row + i * VEC_LANES), scale, mask);
            vec_store(row + i * VEC_LANES, score);
            top[i] = vec_max(top[i], score);
        }
    for (float *row = job.scores; row < end; row += vectors * VEC_LANES)
        UNROLLED_FOR (i, vectors) {
            const vec power = vec_exp2((vec_load(row + i * VEC_LANES) - top[i]) * (float)M_LOG2E);
            vec_store(row + i * VEC_LANES, power);
            sum[i] += power;
        }
    UNROLLED_FOR (i, vectors)
        vec_store(job.inverses + i * VEC_LANES, 1 / sum[i]);
}

static void weigh_scores(const score_job *job)
{
    UNROLLED_FOR (i, BLOCK_VECTORS)
        if (job->vectors == (size_t)i + 1)
            weigh_vectors(i + 1, *job);
}

static void scale_columns(float *values, const float *factors, size_t rows, size_t vectors)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < vectors; i++, values += VEC_LANES)
            vec_store(values, vec_load(values) * vec_load(factors + i * VEC_LANES));
}

/* Even and odd rows have their own sums, to hide the latency. */
INLINE void add_rows(int vectors, vector_product job)
{
    FOR_PIECES (at, (size_t)vectors * VEC_LANES, job.columns) {
        vec sum[2][BLOCK_VECTORS] = { 0 };
        for (size_t k = 0; k < job.depth; k += 2)
            UNROLLED_FOR (odd, 2) {
                const float *row = job.matrix + (ptrdiff_t)(k + odd) * job.depth_stride + at;
                UNROLLED_FOR (i, vectors * VEC_BYTES / 64)
                    __builtin_prefetch(row + ROWS_AHEAD * job.depth_stride + i * 16);
                UNROLLED_FOR (i, vectors)
                    if (k + odd < job.depth)
                        sum[odd][i] = vec_fma(vec_load(row + i * VEC_LANES),
                                              vec_splat(job.x[k + odd]), sum[odd][i]);
            }
        UNROLLED_FOR (i, vectors)
            vec_store(job.y + at + i * VEC_LANES, sum[0][i] + sum[1][i]);
    }
}

static void add_short_rows(vector_product job)
{
    vec sum = { 0 };
    for (size_t k = 0; k < job.depth; k++)
        sum = vec_fma(vec_load_first(job.matrix + (ptrdiff_t)k * job.depth_stride, job.columns),
                      vec_splat(job.x[k]), sum);
    vec_store_first(job.y, sum, job.columns);
}

/* Past the last column, a block repeats that one. */
static void dot_columns(vector_product job)
{
    const size_t rest = job.depth % VEC_LANES, whole = job.depth - rest;
    for (size_t first = 0; first < job.columns; first += BLOCK_VECTORS) {
        const float *column[BLOCK_VECTORS];
        vec sum[BLOCK_VECTORS] = { 0 };
        UNROLLED_FOR (i, BLOCK_VECTORS)
            column[i] = job.matrix + (ptrdiff_t)MIN(first + i, job.columns - 1) * job.column_stride;
        for (size_t k = 0; k < whole; k += VEC_LANES)
            UNROLLED_FOR (i, BLOCK_VECTORS) {
                __builtin_prefetch(column[i] + ROWS_AHEAD * job.column_stride + k);
                sum[i] = vec_fma(vec_load(column[i] + k), vec_load(job.x + k), sum[i]);
            }
        UNROLLED_FOR (i, BLOCK_VECTORS) {
            if (rest)
                sum[i] = vec_fma(vec_load_first(column[i] + whole, rest),
                                 vec_load_first(job.x + whole, rest), sum[i]);
            job.y[MIN(first + i, job.columns - 1)] = vec_total(sum[i]);
        }
    }
}

static void times_matrix(const vector_product *job)
{
    if (job->depth_stride == 1 && (job->column_stride != 1 || job->columns == 1))
        dot_columns(*job);
    else if (job->columns >= BLOCK_LANES)
        add_rows(BLOCK_VECTORS, *job);
    else if (job->columns >= VEC_LANES)
        add_rows(1, *job);
    else
        add_short_rows(*job);
}

const product_kernels ISA_NAME(product) = { weigh_scores, scale_columns, times_matrix };
