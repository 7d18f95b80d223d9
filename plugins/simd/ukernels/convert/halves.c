#include "simd/ukernels/convert/halves.h"

#include "simd/ukernels/block.h"

/* A float16 has 13 fewer bits of fraction than a float32, and its exponent a lower bias. */
enum { DROPPED_BITS = 13, REBIAS = (127 - 15) << 23 };
enum { HALF_LEAST_NORMAL = 0x400, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, BFLOAT_NAN = 0x7fc0 };

INLINE ivec ivec_select(ivec mask, ivec if_set, ivec if_clear)
{
    return (ivec)vec_select(mask, (vec)if_set, (vec)if_clear);
}

/* Each lane of `half` is sign-extended, here and in the results below. */
INLINE vec from_float16(ivec half)
{
    const ivec magnitude = half & INT16_MAX;
    const ivec normal =
        (magnitude << DROPPED_BITS) + REBIAS + ((magnitude >= HALF_INFINITY) & REBIAS);
    const ivec tiny = (ivec)(vec_from_int(magnitude) * 0x1p-24F);
    return (vec)(ivec_select(magnitude < HALF_LEAST_NORMAL, tiny, normal) | (half & INT32_MIN));
}

INLINE ivec without_low_bits(vec magnitude, int bits)
{
    const uvec whole = (uvec)magnitude;
    return (ivec)((whole + ((1U << (bits - 1)) - 1) + (whole >> bits & 1)) >> bits);
}

INLINE ivec to_half(vec x, plait_dtype dtype)
{
    const vec magnitude = vec_abs(x);
    const ivec sign = ((ivec)x < 0) & INT16_MIN;
    if (dtype == PLAIT_BF16)
        return ivec_select(vec_is_nan(x), ivec_splat(BFLOAT_NAN),
                           sign | without_low_bits(magnitude, 16));
    const ivec normal =
        ivec_min(without_low_bits(magnitude, DROPPED_BITS) - (REBIAS >> DROPPED_BITS),
                 ivec_splat(HALF_INFINITY));
    /* Adding a half leaves units of 2^-24, rounded. */
    const ivec tiny = (ivec)(magnitude + 0.5F) - (ivec)vec_splat(0.5F);
    return sign | ivec_select(magnitude < 0x1p-14F, tiny, normal) | (vec_is_nan(x) & HALF_NAN);
}

#ifdef VEC_FROM_HALVES
/* By the CPU's own instructions. These do nothing and return false for less than a block. */
static bool widen_blocks(float *to, const uint16_t *from, plait_dtype dtype, size_t count)
{
    if (dtype != PLAIT_F16 || count < BLOCK_LANES)
        return false;
    FOR_PIECES (at, BLOCK_LANES, count) {
        vec wide[BLOCK_VECTORS];
        UNROLLED_FOR (i, BLOCK_VECTORS)
            wide[i] = VEC_FROM_HALVES(from + at + i * VEC_LANES);
        UNROLLED_FOR (i, BLOCK_VECTORS)
            vec_store(to + at + i * VEC_LANES, wide[i]);
    }
    return true;
}

static bool narrow_blocks(uint16_t *to, const float *from, plait_dtype dtype, size_t count)
{
    if (dtype != PLAIT_F16 || count < BLOCK_LANES)
        return false;
    FOR_PIECES (at, BLOCK_LANES, count) {
        vec wide[BLOCK_VECTORS];
        UNROLLED_FOR (i, BLOCK_VECTORS)
            wide[i] = vec_load(from + at + i * VEC_LANES);
        UNROLLED_FOR (i, BLOCK_VECTORS / 2)
            VEC_TO_HALVES(to + at + 2 * i * VEC_LANES, wide[2 * i], wide[2 * i + 1]);
    }
    return true;
}
#else
#define widen_blocks(to, from, dtype, count) false
#define narrow_blocks(to, from, dtype, count) false
#endif

static void widen(float *to, const uint16_t *from, plait_dtype dtype, size_t count)
{
    if (widen_blocks(to, from, dtype, count))
        return;
    uint16_t padded[VEC_LANES] = { 0 };
    if (count < VEC_LANES)
        from = memcpy(padded, from, count * sizeof *from);
    FOR_PIECES (at, VEC_LANES, count) {
        const ivec half = ivec_load_i16(from + at);
        vec_store_part(to + at, dtype == PLAIT_BF16 ? (vec)((uvec)half << 16) : from_float16(half),
                       MIN(count, VEC_LANES));
    }
}

static void narrow(uint16_t *to, const float *from, plait_dtype dtype, size_t count)
{
    if (narrow_blocks(to, from, dtype, count))
        return;
    if (count < VEC_LANES) {
        uint16_t padded[VEC_LANES];
        ivec_store_16(padded, to_half(vec_load_first(from, count), dtype));
        memcpy(to, padded, count * sizeof *to);
        return;
    }
    FOR_PIECES (at, VEC_LANES, count)
        ivec_store_16(to + at, to_half(vec_load(from + at), dtype));
}

const half_ukernels ISA_NAME(halves) = { widen, narrow };
