/* The primitives of simd/vector.h that products need, in Advanced SIMD. */
#ifndef NEON_VEC_ISA_H
#define NEON_VEC_ISA_H

#include <arm_neon.h>

/* Compilers for Arm order instructions well by themselves. */
INLINE vec vec_in_order(vec value)
{
    return value;
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vec vec_min(vec a, vec b)
{
    return vminq_f32(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return vmaxq_f32(a, b);
}

INLINE vec vec_min_number(vec a, vec b)
{
    return vminnmq_f32(a, b);
}

INLINE vec vec_max_number(vec a, vec b)
{
    return vmaxnmq_f32(a, b);
}

INLINE ivec vec_to_int(vec value)
{
    return vcvtnq_s32_f32(value);
}

INLINE vec vec_round(vec value)
{
    return vrndnq_f32(value);
}

INLINE void ivec_store_16(void *to, ivec value)
{
    vst1_s16(to, vmovn_s32(value));
}

INLINE void ivec_store_8(void *to, ivec value)
{
    const uint8x8_t bytes = vqtbl1_u8(vreinterpretq_u8_s32(value), vcreate_u8(0x0c080400));
    const uint32_t four = vget_lane_u32(vreinterpret_u32_u8(bytes), 0);
    memcpy(to, &four, sizeof four);
}

/* Rounds values in the range of an int16 to even. Adding the bias leaves each in the low bits, and
 * on Arm's big cores is four times as quick as the conversion. */
INLINE int16x8_t vec_rounded_i16(vec low, vec high)
{
    const float bias = 0x1.8p23F;
    return vuzp1q_s16((int16x8_t)(low + bias), (int16x8_t)(high + bias));
}

/* `places` says which of the four each byte of the result is. Any other number gives 0. */
INLINE uint8x16_t load_four_bytes(const void *from, uint8x16_t places)
{
    float four;
    memcpy(&four, from, sizeof four);
    return vqtbl1q_u8((uint8x16_t)(vec){ four }, places);
}

INLINE ivec ivec_load_i8(const void *from)
{
    const uint8x16_t highest = { 4, 4, 4, 0, 4, 4, 4, 1, 4, 4, 4, 2, 4, 4, 4, 3 };
    return (ivec)load_four_bytes(from, highest) >> 24;
}

INLINE ivec ivec_load_u8(const void *from)
{
    const uint8x16_t lowest = { 0, 4, 4, 4, 1, 4, 4, 4, 2, 4, 4, 4, 3, 4, 4, 4 };
    return (ivec)load_four_bytes(from, lowest);
}

INLINE ivec ivec_load_i16(const void *from)
{
    return vmovl_s16(vld1_s16(from));
}

INLINE ivec ivec_dot_i16(ivec a, ivec b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE void wvec_multiply_wide(wvec a, wvec b, ivec halves[2])
{
    halves[0] = vmull_s16(vget_low_s16(a), vget_low_s16(b));
    halves[1] = vmull_high_s16(a, b);
}

INLINE unsigned vec_nonzero_bits(vec value)
{
    return vaddvq_u32(vbicq_u32((uint32x4_t){ 1, 2, 4, 8 }, vceqzq_f32(value)));
}

/* The same for four vectors in memory, with one sum across the lanes. */
#define VEC_NONZERO_BITS_OF_16 nonzero_bits_of_16
INLINE unsigned nonzero_bits_of_16(const float *from)
{
    const uint16x8_t bit = { 1, 2, 4, 8, 16, 32, 64, 128 };
    uint16x8_t zeros[2];
    UNROLLED_FOR (i, 2)
        zeros[i] = vuzp1q_u16((uint16x8_t)vceqzq_f32(vld1q_f32(from + 8 * i)),
                              (uint16x8_t)vceqzq_f32(vld1q_f32(from + 8 * i + 4)));
    return vaddvq_u16(vbicq_u16(bit, zeros[0]) | vbicq_u16(bit << 8, zeros[1]));
}

INLINE void vec_transpose(vec rows[VEC_LANES])
{
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    UNROLLED_FOR (i, 2) {
        rows[2 * i] = vzip1q_f32(even.val[i], odd.val[i]);
        rows[2 * i + 1] = vzip2q_f32(even.val[i], odd.val[i]);
    }
}

#endif
