/* The other primitives of simd/vector.h, in Advanced SIMD. */
#ifndef NEON_VEC_MATH_ISA_H
#define NEON_VEC_MATH_ISA_H

INLINE vec vec_sqrt(vec value)
{
    return vsqrtq_f32(value);
}

INLINE vec vec_rsqrt(vec value)
{
    return 1 / vec_sqrt(value);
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

INLINE bvec bvec_min(bvec a, bvec b)
{
    return vminq_u8(a, b);
}

INLINE bvec bvec_shuffle(bvec value, bvec order)
{
    return vqtbl1q_u8(value, order);
}

INLINE bvec bvec_pack_i16(const wvec i16[2])
{
    return vqmovun_high_s16(vqmovun_s16(i16[0]), i16[1]);
}

INLINE wvec wvec_load_bytes(const void *from, bool is_signed)
{
    return is_signed ? (wvec)vmovl_s8(vld1_s8(from)) : (wvec)vmovl_u8(vld1_u8(from));
}

INLINE vec lvec_load_ints(const void *from)
{
    return (vec)vmovl_s32(vld1_s32(from));
}

INLINE void bvec_zip(size_t bytes, bvec a, bvec b, bvec halves[2])
{
    const uint8x16x2_t ones = vzipq_u8(a, b);
    const uint16x8x2_t twos = vzipq_u16((uint16x8_t)a, (uint16x8_t)b);
    const uint32x4x2_t fours = vzipq_u32((uint32x4_t)a, (uint32x4_t)b);
    const uint64x2_t eights[] = { vzip1q_u64((uint64x2_t)a, (uint64x2_t)b),
                                  vzip2q_u64((uint64x2_t)a, (uint64x2_t)b) };
    UNROLLED_FOR (i, 2)
        halves[i] = bytes == 1   ? (bvec)ones.val[i]
                    : bytes == 2 ? (bvec)twos.val[i]
                    : bytes == 4 ? (bvec)fours.val[i]
                                 : (bvec)eights[i];
}

INLINE bvec bvec_load_line(const char *from)
{
    return (bvec)vec_load(from);
}

INLINE bvec bvec_load_lines(const char *from, ptrdiff_t stride)
{
    (void)stride;
    return bvec_load_line(from);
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

INLINE bvec bvec_of_i16(const ivec values[2])
{
    return (bvec)vuzp1q_s16((int16x8_t)values[0], (int16x8_t)values[1]);
}

INLINE bvec bvec_of_bytes(const ivec values[4])
{
    return vuzp1q_u8(bvec_of_i16(values), bvec_of_i16(values + 2));
}

INLINE bvec bvec_of_reals(const vec values[4], wvec zero)
{
    const vec lowest = vec_splat(INT16_MIN);
    wvec i16[2];
    UNROLLED_FOR (i, 2)
        i16[i] = vqaddq_s16(vec_rounded_i16(vec_max_number(values[2 * i], lowest),
                                            vec_max_number(values[2 * i + 1], lowest)),
                            zero);
    return bvec_pack_i16(i16);
}

INLINE bvec bvec_pack_lines(const vec values[4], wvec zero)
{
    wvec i16[2];
    UNROLLED_FOR (i, 2)
        i16[i] = vqaddq_s16(vec_rounded_i16(values[2 * i], values[2 * i + 1]), zero);
    return bvec_pack_i16(i16);
}

struct byte_table {
    bvec part[16];
};

INLINE void byte_table_load(byte_table *table, const uint8_t *entries)
{
    UNROLLED_FOR (i, 16)
        table->part[i] = vld1q_u8(entries + VEC_BYTES * i);
}

/* The table has registers of its own, since gcc would load it again for each vector. */
INLINE bvec bvec_look_up(const byte_table *table, bvec index)
{
    // clang-format off
#define EACH_PART(X) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) \
                     X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
#define HOLD_PART(n) register bvec part##n __asm__("v" #n) = table->part[(n) - 16];
#define PASS_PART(n) , "w"(part##n)
    // clang-format on
    const bvec second = index ^ 64, third = index ^ 128, fourth = index ^ 192;
    bvec found;
    EACH_PART(HOLD_PART)
    __asm__("tbl %0.16b, {v16.16b - v19.16b}, %1.16b\n\t"
            "tbx %0.16b, {v20.16b - v23.16b}, %2.16b\n\t"
            "tbx %0.16b, {v24.16b - v27.16b}, %3.16b\n\t"
            "tbx %0.16b, {v28.16b - v31.16b}, %4.16b"
            : "=&w"(found)
            : "w"(index), "w"(second), "w"(third), "w"(fourth)EACH_PART(PASS_PART));
    return found;
}

#endif
