/* Advanced SIMD for plugins/simd/kernels/block.h. The header of plugins/x86 states the contracts.
 */
#ifndef NEON_VEC_MATH_ISA_H
#define NEON_VEC_MATH_ISA_H

#include "simd/kernels/vec.h"

typedef uint8x16_t bvec;

INLINE vec vec_sqrt(vec value)
{
    return vsqrtq_f32(value);
}

INLINE ivec vec_is_nan(vec value)
{
    return (ivec)vmvnq_u32(vceqq_f32(value, value));
}

INLINE vec vec_max_strict(vec a, vec b)
{
    return vmaxq_f32(a, b);
}

INLINE vec vec_min_strict(vec a, vec b)
{
    return vminq_f32(a, b);
}

INLINE ivec ivec_max(ivec a, ivec b)
{
    return vmaxq_s32(a, b);
}

INLINE ivec ivec_min(ivec a, ivec b)
{
    return vminq_s32(a, b);
}

INLINE bvec bvec_max(bvec a, bvec b)
{
    return vmaxq_u8(a, b);
}

INLINE bvec bvec_load_as_words(const void *from)
{
    return (bvec)vmovl_s8(vld1_s8(from));
}

typedef uint8x16_t bytes_16;

INLINE void zip_16_bytes(size_t bytes, bytes_16 a, bytes_16 b, bytes_16 halves[2])
{
    const uint8x16x2_t ones = vzipq_u8(a, b);
    const uint16x8x2_t twos = vzipq_u16((uint16x8_t)a, (uint16x8_t)b);
    const uint32x4x2_t fours = vzipq_u32((uint32x4_t)a, (uint32x4_t)b);
    UNROLLED_FOR (i, 2)
        halves[i] = bytes == 1   ? ones.val[i]
                    : bytes == 2 ? (bytes_16)twos.val[i]
                                 : (bytes_16)fours.val[i];
}

INLINE vec vec_floor(vec value)
{
    return vrndmq_f32(value);
}

INLINE bool vec_any(ivec mask)
{
    return vminvq_s32(mask) != 0;
}

INLINE size_t vec_first_set(ivec mask)
{
    return (size_t)__builtin_ctzll(vget_lane_u64(vreinterpret_u64_s16(vmovn_s32(mask)), 0)) / 16;
}

INLINE float vec_total(vec value)
{
    return vaddvq_f32(value);
}

INLINE float vec_greatest(vec value)
{
    return vmaxvq_f32(value);
}

INLINE vec vec_load_first(const float *from, size_t count)
{
    vec value = { 0 };
    UNROLLED_FOR (i, VEC_LANES)
        if ((size_t)i < count)
            value[i] = from[i];
    return value;
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    UNROLLED_FOR (i, VEC_LANES)
        if ((size_t)i < count)
            to[i] = value[i];
}

INLINE bvec bvec_of_words(const ivec values[2])
{
    return (bvec)vuzp1q_s16((int16x8_t)values[0], (int16x8_t)values[1]);
}

INLINE bvec bvec_of_bytes(const ivec values[4])
{
    return vuzp1q_u8(bvec_of_words(values), bvec_of_words(values + 2));
}

typedef struct byte_table {
    uint8x16x4_t part[4];
} byte_table;

INLINE void byte_table_load(byte_table *table, const uint8_t *entries)
{
    UNROLLED_FOR (i, 4)
        table->part[i] = vld1q_u8_x4(entries + 64 * i);
}

INLINE bvec bvec_look_up(const byte_table *table, bvec index)
{
    const bvec first = vqtbl4q_u8(table->part[0], index);
    const bvec second = vqtbx4q_u8(first, table->part[1], index ^ 64);
    const bvec third = vqtbx4q_u8(second, table->part[2], index ^ 128);
    return vqtbx4q_u8(third, table->part[3], index ^ 192);
}

#endif
