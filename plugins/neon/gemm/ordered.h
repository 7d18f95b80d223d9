/* Loads and lanes for the matrix micro-kernels, whose instructions stay in the order written. */
#ifndef NEON_GEMM_ORDERED_H
#define NEON_GEMM_ORDERED_H

#include "lane.h"

typedef float32x2_t loose_half_vec __attribute__((aligned(1), may_alias));

/* Loads 2, 4, 8 or 16 bytes, and clears the rest of the vector. Only a whole vector is C, since gcc
 * would clear the rest with further instructions. */
INLINE vec load_in_order(const char *from, size_t bytes)
{
    typedef float four __attribute__((aligned(1), may_alias));
    typedef uint16_t two __attribute__((aligned(1), may_alias));
    vec value;
    if (bytes == 2)
        __asm__ volatile("ldr %h0, %1" : "=w"(value) : "m"(*(const two *)from));
    else if (bytes == 4)
        __asm__ volatile("ldr %s0, %1" : "=w"(value) : "m"(*(const four *)from));
    else if (bytes == 8)
        __asm__ volatile("ldr %d0, %1" : "=w"(value) : "m"(*(const loose_half_vec *)from));
    else
        value = *(const volatile loose_vec *)from;
    return value;
}

INLINE void fetch_in_order(const char *address)
{
    __asm__ volatile("prfm pldl1keep, %0" : : "m"(*(const uint64_t *)address));
}

/* The first or the second halves of two vectors. */
INLINE vec halves_of(int which, vec upper, vec lower)
{
    const uint64x2_t x = (uint64x2_t)upper, y = (uint64x2_t)lower;
    return (vec)(which ? vzip2q_u64(x, y) : vzip1q_u64(x, y));
}

#endif
