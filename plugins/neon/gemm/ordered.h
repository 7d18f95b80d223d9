/* Loads and lanes for the matrix micro-kernels, whose instructions stay in the order written. */
#ifndef NEON_GEMM_ORDERED_H
#define NEON_GEMM_ORDERED_H

/* Runs `statement` with the constant UNIT equal to `unit`, as an instruction's lane must be. */
// clang-format off
#define WITH_UNIT(unit, statement)                                 \
    do {                                                           \
        if ((unit) == 0)      { enum { UNIT = 0 }; statement; }    \
        else if ((unit) == 1) { enum { UNIT = 1 }; statement; }    \
        else if ((unit) == 2) { enum { UNIT = 2 }; statement; }    \
        else                  { enum { UNIT = 3 }; statement; }    \
    } while (0)
// clang-format on

typedef float32x2_t loose_half_vec __attribute__((aligned(1), may_alias));

/* Loads 4, 8 or 16 bytes, and clears the rest of the vector. Only a whole vector is C, since gcc
 * would clear the rest with further instructions. */
INLINE vec load_in_order(const char *from, size_t bytes)
{
    typedef float four __attribute__((aligned(1), may_alias));
    vec value;
    if (bytes == 4)
        __asm__ volatile("ldr %s0, %1" : "=w"(value) : "m"(*(const four *)from));
    else if (bytes == 8)
        __asm__ volatile("ldr %d0, %1" : "=w"(value) : "m"(*(const loose_half_vec *)from));
    else
        value = *(const volatile loose_vec *)from;
    return value;
}

/* The first or the second halves of two vectors. */
INLINE vec halves_of(int which, vec upper, vec lower)
{
    const uint64x2_t x = (uint64x2_t)upper, y = (uint64x2_t)lower;
    return (vec)(which ? vzip2q_u64(x, y) : vzip1q_u64(x, y));
}

#endif
