/* Combining rows, a vector of columns at a time. Integers are held as their bits. */
#ifndef SIMD_UKERNELS_REDUCE_COLUMNS_H
#define SIMD_UKERNELS_REDUCE_COLUMNS_H

#include "simd/ukernels/block.h"
#include "simd/ukernels/real.h"
#include "simd/ukernels/reduce/reduce.h"

INLINE vec combine(reduce_kind kind, vec total, vec next)
{
    switch (kind) {
    case REDUCE_SUM:
        return total + next;
    case REDUCE_PRODUCT:
        return total * next;
    case REDUCE_MAX:
        return vec_max_strict(next, total);
    case REDUCE_MIN:
        return vec_min_strict(next, total);
    case REDUCE_MAX_NUMBER:
        return real_max_number(next, total);
    case REDUCE_INT_SUM:
        return (vec)((uvec)total + (uvec)next);
    case REDUCE_INT_MAX:
        return (vec)ivec_max((ivec)total, (ivec)next);
    case REDUCE_INT_MIN:
        return (vec)ivec_min((ivec)total, (ivec)next);
    case REDUCE_BYTE_MAX:
        return (vec)bvec_max((bvec)total, (bvec)next);
    case REDUCE_INT_PRODUCT:
        return (vec)((uvec)total * (uvec)next);
    case REDUCE_LONG_SUM:
        return (vec)((ulvec)total + (ulvec)next);
    case REDUCE_LONG_PRODUCT:
        return (vec)((ulvec)total * (ulvec)next);
    case REDUCE_LONG_MAX:
        return (vec)lvec_select((lvec)next > (lvec)total, (lvec)next, (lvec)total);
    default:
        return (vec)lvec_select((lvec)next < (lvec)total, (lvec)next, (lvec)total);
    }
}

INLINE vec splat_bits(reduce_kind kind, uint64_t bits)
{
    return reduce_result_bytes(kind) == 8 ? (vec)((ulvec){ 0 } + bits)
                                          : (vec)((uvec){ 0 } + (uint32_t)bits);
}

/* Signed bytes are compared with their top bits turned over. */
INLINE ivec byte_flip(reduce_kind kind, plait_dtype dtype)
{
    return (ivec)splat_bits(kind, kind == REDUCE_BYTE_MAX && dtype == PLAIT_I8 ? 0x80808080U : 0);
}

INLINE vec finished(reduce_kind kind, const reduce_job *job, vec total)
{
    return (vec)((ivec)total ^ byte_flip(kind, job->dtype));
}

INLINE bool widens(reduce_kind kind)
{
    return kind >= REDUCE_INT_SUM && kind <= REDUCE_INT_MIN;
}

INLINE bool is_bytes(plait_dtype dtype)
{
    return dtype == PLAIT_I8 || dtype == PLAIT_U8 || dtype == PLAIT_BOOL;
}

/* Combines `vectors` totals with the elements from `at` on. */
INLINE void gather(reduce_kind kind, vec *totals, int vectors, plait_dtype dtype, const char *from,
                   size_t at)
{
    ivec next[BLOCK_VECTORS];
    if (widens(kind))
        block_load_ints(next, vectors, dtype, from, at);
    else if (kind == REDUCE_LONG_SUM && dtype == PLAIT_I32)
        UNROLLED_FOR (i, vectors)
            next[i] = (ivec)lvec_load_ints(from + at * 4 + i * VEC_BYTES / 2);
    else if (kind == REDUCE_BYTE_MAX)
        UNROLLED_FOR (i, vectors)
            next[i] = (ivec)bvec_load(from + at + i * VEC_BYTES);
    else
        UNROLLED_FOR (i, vectors)
            next[i] = ivec_load(from + at * reduce_result_bytes(kind) + i * VEC_BYTES);
    UNROLLED_FOR (i, vectors)
        totals[i] = combine(kind, totals[i], (vec)(next[i] ^ byte_flip(kind, dtype)));
}

INLINE const char *row_of(const reduce_job *job, const char *group, size_t row)
{
    return group + (job->row_offsets ? job->row_offsets[row] : (ptrdiff_t)(row * job->row_stride));
}

typedef uint16_t pairs __attribute__((vector_size(VEC_BYTES)));

INLINE void add_pairs(pairs *both, pairs *upper, bvec next)
{
    *both += (pairs)next;
    *upper += (pairs)next >> 8;
}

/* Adds a block of bytes from every row. Up to 128 of them add up in 16 bits. Pairs are added as
 * they lie, and their upper bytes apart, so that the difference is the lower bytes' sum. */
INLINE void sum_bytes(vec totals[BLOCK_VECTORS], const reduce_job *job, const char *group,
                      size_t at)
{
    const uint8_t raise = job->dtype == PLAIT_I8 ? 0x80 : 0;
    for (size_t first = 0; first < job->rows; first += 128) {
        const size_t count = MIN(job->rows - first, 128);
        pairs both = { 0 }, upper = { 0 };
        if (job->row_offsets)
            for (size_t row = first; row < first + count; row++)
                add_pairs(&both, &upper, bvec_load(row_of(job, group, row) + at) ^ raise);
        else
            _Pragma("GCC unroll 2") for (size_t row = first; row < first + count; row++)
                add_pairs(&both, &upper, bvec_load(group + row * job->row_stride + at) ^ raise);
        const uint16_t raised = (uint16_t)(count * raise);
        bvec halves[2];
        char sums[2 * VEC_BYTES];
        bvec_zip(2, (bvec)(both - (upper << 8) - raised), (bvec)(upper - raised), halves);
        UNROLLED_FOR (line, 2 * VEC_BYTES / 16)
            memcpy(sums + 16 * line, (const char *)&halves[line % 2] + line / 2 * 16, 16);
        gather(REDUCE_INT_SUM, totals, BLOCK_VECTORS, PLAIT_I16, sums, 0);
    }
}

/* `known` is the count of rows where that is a constant, and otherwise 0. */
INLINE void reduce_vectors(reduce_kind kind, int vectors, int known, const reduce_job *job)
{
    const bool in_i16 =
        kind == REDUCE_INT_SUM && vectors == BLOCK_VECTORS && is_bytes(job->dtype) && job->rows > 4;
    const char *from = job->from;
    char *to = job->to;
    ptrdiff_t offsets[3];
    UNROLLED_FOR (row, known)
        offsets[row] = row_of(job, from, (size_t)row) - from;
    for (size_t group = 0; group < job->groups; group++) {
        FOR_PIECES (at, vectors * VEC_BYTES / reduce_result_bytes(kind), job->columns) {
            vec totals[BLOCK_VECTORS];
            UNROLLED_FOR (i, vectors)
                totals[i] = splat_bits(kind, job->start);
            UNROLLED_FOR (row, known)
                gather(kind, totals, vectors, job->dtype, from + offsets[row], at);
            if (in_i16)
                sum_bytes(totals, job, from, at);
            for (size_t row = 0; !known && !in_i16 && row < job->rows; row++)
                gather(kind, totals, vectors, job->dtype, row_of(job, from, row), at);
            UNROLLED_FOR (i, vectors)
                bvec_store(to + at * reduce_result_bytes(kind) + i * VEC_BYTES,
                           (bvec)finished(kind, job, totals[i]));
        }
        from += job->group_stride;
        to += job->columns * reduce_result_bytes(kind);
    }
}

/* Less than a vector of columns, and no slack. */
INLINE void reduce_few_columns(reduce_kind kind, const reduce_job *job, size_t first, size_t end)
{
    const size_t bytes = job->columns * reduce_result_bytes(kind);
    const size_t read = widens(kind) || kind == REDUCE_LONG_SUM
                            ? plait_dtype_bytes(job->dtype, job->columns)
                            : bytes;
    for (size_t group = first; group < end; group++) {
        const char *from = (const char *)job->from + group * job->group_stride;
        vec total = splat_bits(kind, job->start);
        for (size_t row = 0; row < job->rows; row++) {
            const vec next = vec_load_bytes(row_of(job, from, row), read);
            gather(kind, &total, 1, job->dtype, (const char *)&next, 0);
        }
        vec_store_bytes((char *)job->to + group * bytes, finished(kind, job, total), bytes);
    }
}

INLINE void reduce_columns(reduce_kind kind, const reduce_job *given)
{
    reduce_job job = *given;
    const size_t bytes = job.columns * reduce_result_bytes(kind);
    if (bytes >= BLOCK_VECTORS * VEC_BYTES) {
        if ((kind == REDUCE_SUM || kind == REDUCE_MAX_NUMBER) && job.rows == 3)
            reduce_vectors(kind, BLOCK_VECTORS, 3, &job);
        else
            reduce_vectors(kind, BLOCK_VECTORS, 0, &job);
        return;
    }
    /* The later groups are slack for the earlier ones. */
    if (bytes < VEC_BYTES && !job.has_slack)
        job.groups -= MIN(job.groups, (VEC_BYTES - 1) / bytes);
    const bool pools = kind == REDUCE_SUM || kind == REDUCE_MAX_NUMBER || kind == REDUCE_BYTE_MAX;
    if (pools && job.rows == 2)
        reduce_vectors(kind, 1, 2, &job);
    else if (pools && job.rows == 3)
        reduce_vectors(kind, 1, 3, &job);
    else
        reduce_vectors(kind, 1, 0, &job);
    if (job.groups < given->groups)
        reduce_few_columns(kind, &job, job.groups, given->groups);
}

#endif
