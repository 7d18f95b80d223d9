/* The primitives of simd/vector.h that products need, on the compiler's generic vectors. */
#ifndef PORTABLE_VEC_ISA_H
#define PORTABLE_VEC_ISA_H

#include "shuffle.h"

/* A float of this size has no fraction, so adding it rounds, and leaves the result in the low bits.
 */
#define ROUNDING_BIAS 0x1.8p23F

typedef uint16_t uwvec __attribute__((vector_size(VEC_BYTES)));

INLINE vec vec_in_order(vec value)
{
    return value;
}

/* The sum, but with its last bit set if it is inexact. Rounding that again, to a float, gives what
 * rounding once would. */
INLINE dvec sum_rounded_to_odd(dvec a, dvec b)
{
    const dvec sum = a + b, from_b = sum - a;
    const dvec error = (a - (sum - from_b)) + (b - from_b);
    const dvec size = (dvec)((lvec)error & INT64_MAX);
    const ulvec inexact = (ulvec)(size > 0) >> 63;
    const ulvec too_large = ((ulvec)error ^ (ulvec)sum) >> 63 & inexact;
    return (dvec)(((ulvec)sum - too_large) | inexact);
}

/* The product of two floats is exact as a double. */
INLINE vec fma_by_doubles(vec a, vec b, vec c)
{
    typedef double doubles __attribute__((vector_size(2 * VEC_BYTES)));
    union {
        doubles all;
        dvec half[2];
    } sums = { __builtin_convertvector(a, doubles) * __builtin_convertvector(b, doubles) },
      terms = { __builtin_convertvector(c, doubles) };
    UNROLLED_FOR (i, 2)
        sums.half[i] = sum_rounded_to_odd(sums.half[i], terms.half[i]);
    return __builtin_convertvector(sums.all, vec);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    if (!VEC_FUSES)
        return fma_by_doubles(a, b, c);
    UNROLLED_FOR (i, VEC_LANES)
        c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
}

/* C has no ?: for vectors, but compilers turn a loop like this into one instruction. */
INLINE vec vec_min(vec a, vec b)
{
    vec least;
    for (int i = 0; i < VEC_LANES; i++)
        least[i] = a[i] < b[i] ? a[i] : b[i];
    return least;
}

INLINE vec vec_max(vec a, vec b)
{
    vec greatest;
    for (int i = 0; i < VEC_LANES; i++)
        greatest[i] = a[i] > b[i] ? a[i] : b[i];
    return greatest;
}

INLINE vec vec_min_number(vec a, vec b)
{
    return vec_min(a, b);
}

INLINE vec vec_max_number(vec a, vec b)
{
    return vec_max(a, b);
}

INLINE ivec vec_to_int(vec value)
{
    return (ivec)((uvec)(value + ROUNDING_BIAS) - bits_of_float(ROUNDING_BIAS));
}

/* From 2^23 up, every float is whole. */
INLINE vec vec_round(vec value)
{
    const ivec sign = (ivec)value & INT32_MIN;
    const vec size = (vec)((ivec)value ^ sign);
    const vec bias = (vec)((size < 0x1p23F) & (ivec)vec_splat(0x1p23F));
    return (vec)((ivec)(size + bias - bias) | sign);
}

/* Loads 4, 8 or 16 bytes, with zeros after them. */
INLINE bvec load_low(const void *from, size_t bytes)
{
    if (bytes == 4) {
        uint32_t four;
        memcpy(&four, from, sizeof four);
        return (bvec)(uvec){ four };
    }
    uint64_t eights[2] = { 0 };
    memcpy(eights, from, bytes);
    return (bvec)(ulvec){ eights[0], eights[1] };
}

INLINE void ivec_store_16(void *to, ivec value)
{
    const wvec halves = SHUFFLE_2(value, value, EVEN);
    memcpy(to, &halves, VEC_BYTES / 2);
}

INLINE void ivec_store_8(void *to, ivec value)
{
    const bvec even = SHUFFLE_1(value, value, EVEN), bytes = SHUFFLE_1(even, even, EVEN);
    memcpy(to, &bytes, VEC_BYTES / 4);
}

/* An element that is zipped with itself fills a wider one, whose top then has its sign. */
INLINE wvec wvec_load_bytes(const void *from, bool is_signed)
{
    const bvec bytes = load_low(from, VEC_BYTES / 2);
    if (is_signed)
        return (wvec)SHUFFLE_1(bytes, bytes, ZIP_LOWER) >> 8;
    return (wvec)SHUFFLE_1(bytes, (bvec){ 0 }, ZIP_LOWER);
}

INLINE uvec load_bytes_four_times(const void *from)
{
    const bvec bytes = load_low(from, VEC_BYTES / 4), twice = SHUFFLE_1(bytes, bytes, ZIP_LOWER);
    return (uvec)SHUFFLE_2(twice, twice, ZIP_LOWER);
}

INLINE ivec ivec_load_i8(const void *from)
{
    return (ivec)load_bytes_four_times(from) >> 24;
}

INLINE ivec ivec_load_u8(const void *from)
{
    return (ivec)(load_bytes_four_times(from) >> 24);
}

INLINE ivec ivec_load_i16(const void *from)
{
    const bvec halves = load_low(from, VEC_BYTES / 2);
    return (ivec)SHUFFLE_2(halves, halves, ZIP_LOWER) >> 16;
}

INLINE ivec ivec_add_nibble_products(ivec sums, ivec nibbles, ivec bytes)
{
    const wvec lower = ((wvec)nibbles & 0xff) * ((wvec)((uwvec)bytes << 8) >> 8);
    const wvec upper = ((wvec)nibbles >> 8) * ((wvec)bytes >> 8);
    return (ivec)((wvec)sums + lower + upper);
}

INLINE ivec lower_halves(ivec pairs)
{
    return (ivec)((uvec)pairs << 16) >> 16;
}

INLINE ivec ivec_join_pairs(ivec pairs)
{
    return lower_halves(pairs) + (pairs >> 16);
}

#if VEC_REGISTERS == 16 && VEC_LANES == 4 && !defined(__clang__)
/* Vector units multiply 16-bit elements faster than 32-bit ones, which gcc sees only in a loop. */
INLINE ivec ivec_dot_i16(ivec a, ivec b)
{
    int32_t products[2 * VEC_LANES];
    for (int i = 0; i < 2 * VEC_LANES; i++)
        products[i] = ((wvec)a)[i] * ((wvec)b)[i];
    const vec first = vec_load(products), second = vec_load(products + VEC_LANES);
    return (ivec)((uvec)SHUFFLE_4(first, second, EVEN) + (uvec)SHUFFLE_4(first, second, ODD));
}
#else
INLINE ivec ivec_dot_i16(ivec a, ivec b)
{
    return (ivec)((uvec)(lower_halves(a) * lower_halves(b)) + (uvec)((a >> 16) * (b >> 16)));
}
#endif

INLINE void wvec_multiply_wide(wvec a, wvec b, ivec halves[2])
{
    halves[0] = ivec_dot_i16((ivec)SHUFFLE_2(a, a, ZIP_LINES_LOWER),
                             (ivec)SHUFFLE_2(b, (wvec){ 0 }, ZIP_LINES_LOWER));
    halves[1] = ivec_dot_i16((ivec)SHUFFLE_2(a, a, ZIP_LINES_UPPER),
                             (ivec)SHUFFLE_2(b, (wvec){ 0 }, ZIP_LINES_UPPER));
}

INLINE unsigned vec_nonzero_bits(vec value)
{
    static const int32_t places[] = { 1, 2, 4, 8, 16, 32, 64, 128 };
    const ulvec pairs = (ulvec)((value != 0) & ivec_load(places));
    uint64_t bits = 0;
    UNROLLED_FOR (i, VEC_LANES / 2)
        bits |= pairs[i];
    return (unsigned)(bits | bits >> 32);
}

/* Each round moves one bit of an element's row into its column, and one the other way. */
INLINE void vec_transpose(vec rows[VEC_LANES])
{
    UNROLLED_FOR (round, __builtin_ctz(VEC_LANES)) {
        vec zipped[VEC_LANES];
        UNROLLED_FOR (i, VEC_LANES / 2) {
            zipped[2 * i] = SHUFFLE_4(rows[i], rows[i + VEC_LANES / 2], ZIP_LOWER);
            zipped[2 * i + 1] = SHUFFLE_4(rows[i], rows[i + VEC_LANES / 2], ZIP_UPPER);
        }
        UNROLLED_FOR (i, VEC_LANES)
            rows[i] = zipped[i];
    }
}

#endif
