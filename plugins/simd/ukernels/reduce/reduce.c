/* Sums, products and extremes, for reductions and pools. */
#include "simd/ukernels/reduce/columns.h"

extern const reduce_ukernels ISA_NAME(reduce)[REDUCE_KIND_COUNT];

enum { ONE_BITS = 0x3f800000, INFINITY_BITS = 0x7f800000 };
#define SIGN_BIT 0x80000000U

/* One vector that holds all of a group. It may read on as far as `end`. */
INLINE vec reduce_run(reduce_kind kind, const reduce_job *job, const char *from, const char *end)
{
    const size_t lanes = VEC_BYTES / reduce_result_bytes(kind);
    const vec identity = splat_bits(kind, ISA_NAME(reduce)[kind].identity);
    vec totals[BLOCK_VECTORS] = { identity, identity, identity, identity };
    size_t at = 0;
    for (; at + BLOCK_VECTORS * lanes <= job->rows; at += BLOCK_VECTORS * lanes)
        gather(kind, totals, BLOCK_VECTORS, job->dtype, from, at);
    if (at)
        totals[0] =
            combine(kind, combine(kind, totals[0], totals[1]), combine(kind, totals[2], totals[3]));
    for (; at + lanes <= job->rows; at += lanes)
        gather(kind, totals, 1, job->dtype, from, at);
    if (at == job->rows)
        return totals[0];

    const char *rest = from + at * job->row_stride;
    const size_t left = (size_t)(end - rest);
    const vec next = left < VEC_BYTES ? vec_load_bytes(rest, left) : (vec)bvec_load(rest);
    vec with_rest = totals[0];
    gather(kind, &with_rest, 1, job->dtype, (const char *)&next, 0);
    return vec_select(lanes_below((job->rows - at) * VEC_LANES / lanes), with_rest, totals[0]);
}

static __attribute__((noinline)) void transpose(vec rows[VEC_LANES])
{
    vec_transpose(rows);
}

/* A transposition turns the lanes of each group into one lane of each vector. */
INLINE void reduce_runs(reduce_kind kind, const reduce_job *given)
{
    const reduce_job job = *given;
    const char *from = job.from,
               *end = from + (job.groups - 1) * job.group_stride + job.rows * job.row_stride;
    vec totals[VEC_LANES] = { 0 };
    for (size_t first = 0; first < job.groups; first += VEC_LANES) {
        const size_t count = MIN(job.groups - first, VEC_LANES);
        for (size_t i = 0; i < count; i++, from += job.group_stride)
            totals[i] = reduce_run(kind, &job, from, end);
        transpose(totals);
        vec total = splat_bits(kind, job.start);
        for (size_t i = 0; i < VEC_LANES; i += 2)
            total = combine(kind, total, combine(kind, totals[i], totals[i + 1]));
        vec_store_part((float *)job.to + first, total, count);
    }
}

INLINE void reduce_long_runs(reduce_kind kind, const reduce_job *given)
{
    const reduce_job job = *given;
    for (size_t group = 0; group < job.groups; group++) {
        const char *from = (const char *)job.from + group * job.group_stride;
        const ulvec lanes = (ulvec)reduce_run(kind, &job, from, from + job.rows * job.row_stride);
        vec total = splat_bits(kind, job.start);
        for (size_t i = 0; i < MIN(job.rows, VEC_LANES / 2); i++)
            total = combine(kind, total, splat_bits(kind, lanes[i]));
        ((uint64_t *)job.to)[group] = ((ulvec)total)[0];
    }
}

#define UKERNEL(name, loop, kind)           \
    static void name(const reduce_job *job) \
    {                                       \
        loop(kind, job);                    \
    }
#define UKERNELS(name, kind) \
    UKERNEL(name##_of_columns, reduce_columns, kind) UKERNEL(name##_of_runs, reduce_runs, kind)
#define LONG_UKERNELS(name, kind) \
    UKERNEL(name##_of_columns, reduce_columns, kind) UKERNEL(name##_of_runs, reduce_long_runs, kind)

UKERNELS(sum, REDUCE_SUM)
UKERNELS(product, REDUCE_PRODUCT)
UKERNELS(max, REDUCE_MAX)
UKERNELS(min, REDUCE_MIN)
UKERNELS(int_sum, REDUCE_INT_SUM)
UKERNELS(int_max, REDUCE_INT_MAX)
UKERNELS(int_min, REDUCE_INT_MIN)
UKERNELS(max_number, REDUCE_MAX_NUMBER)
UKERNEL(byte_max_of_columns, reduce_columns, REDUCE_BYTE_MAX)
UKERNELS(int_product, REDUCE_INT_PRODUCT)
LONG_UKERNELS(long_sum, REDUCE_LONG_SUM)
LONG_UKERNELS(long_product, REDUCE_LONG_PRODUCT)
LONG_UKERNELS(long_max, REDUCE_LONG_MAX)
LONG_UKERNELS(long_min, REDUCE_LONG_MIN)

const reduce_ukernels ISA_NAME(reduce)[REDUCE_KIND_COUNT] = {
    [REDUCE_SUM] = { 0, sum_of_columns, sum_of_runs },
    [REDUCE_PRODUCT] = { ONE_BITS, product_of_columns, product_of_runs },
    [REDUCE_MAX] = { SIGN_BIT | INFINITY_BITS, max_of_columns, max_of_runs },
    [REDUCE_MIN] = { INFINITY_BITS, min_of_columns, min_of_runs },
    [REDUCE_MAX_NUMBER] = { SIGN_BIT | INFINITY_BITS, max_number_of_columns, max_number_of_runs },
    [REDUCE_INT_SUM] = { 0, int_sum_of_columns, int_sum_of_runs },
    [REDUCE_INT_MAX] = { SIGN_BIT, int_max_of_columns, int_max_of_runs },
    [REDUCE_INT_MIN] = { INT32_MAX, int_min_of_columns, int_min_of_runs },
    [REDUCE_BYTE_MAX] = { 0, byte_max_of_columns, NULL },
    [REDUCE_INT_PRODUCT] = { 1, int_product_of_columns, int_product_of_runs },
    [REDUCE_LONG_SUM] = { 0, long_sum_of_columns, long_sum_of_runs },
    [REDUCE_LONG_PRODUCT] = { 1, long_product_of_columns, long_product_of_runs },
    [REDUCE_LONG_MAX] = { (uint64_t)INT64_MIN, long_max_of_columns, long_max_of_runs },
    [REDUCE_LONG_MIN] = { INT64_MAX, long_min_of_columns, long_min_of_runs },
};
