/* Blocks of four vectors, in any element type. One branch on the type serves the whole block, so
 * that a micro-kernel can take every form without being compiled for each. */
#ifndef SIMD_UKERNELS_BLOCK_H
#define SIMD_UKERNELS_BLOCK_H

#include "simd/vector.h"

enum { BLOCK_VECTORS = 4, BLOCK_LANES = BLOCK_VECTORS * VEC_LANES };

/* Visits [0, count) in pieces of `size`. The last steps back to end at `count`, or if there is no
 * room for that, runs over. */
#define FOR_PIECES(at, size, count)                                                              \
    for (size_t at##_end = (count), at##_last = at##_end - MIN(at##_end, (size)), at##_next = 0, \
                at; /* NOLINT(bugprone-macro-parentheses) */                                     \
         (at) = MIN(at##_next, at##_last), at##_next < at##_end; at##_next += (size))

/* Set in the first `count` lanes. */
INLINE ivec lanes_below(size_t count)
{
    static const int32_t positions[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    return ivec_load(positions) < (int32_t)count;
}

/* Up to a vector of floats. A masked store is several times slower on AMD's CPUs. */
INLINE vec vec_load_part(const float *from, size_t count)
{
    return count == VEC_LANES ? vec_load(from) : vec_load_first(from, count);
}

INLINE void vec_store_part(float *to, vec value, size_t count)
{
    if (count == VEC_LANES)
        vec_store(to, value);
    else
        vec_store_first(to, value, count);
}

INLINE vec vec_abs(vec value)
{
#ifdef VEC_ABS
    return VEC_ABS(value);
#else
    return (vec)((ivec)value & INT32_MAX);
#endif
}

/* `mask` is the result of a comparison. */
INLINE lvec lvec_select(lvec mask, lvec if_set, lvec if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* `vectors` from element `at` on. Floats must be whole numbers. */
INLINE void block_load_ints(ivec *to, int vectors, plait_dtype dtype, const char *from, size_t at)
{
    if (dtype == PLAIT_I8)
        UNROLLED_FOR (i, vectors)
            to[i] = ivec_load_i8(from + at + i * VEC_LANES);
    else if (dtype == PLAIT_I16)
        UNROLLED_FOR (i, vectors)
            to[i] = ivec_load_i16(from + (at + i * VEC_LANES) * 2);
    else if (dtype == PLAIT_F32)
        UNROLLED_FOR (i, vectors)
            to[i] = vec_to_int(vec_load(from + (at + i * VEC_LANES) * 4));
    else if (dtype == PLAIT_I32)
        UNROLLED_FOR (i, vectors)
            to[i] = ivec_load(from + (at + i * VEC_LANES) * 4);
    else
        UNROLLED_FOR (i, vectors)
            to[i] = ivec_load_u8(from + at + i * VEC_LANES);
}

#endif
