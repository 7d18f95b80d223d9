/* The primitives of simd/vector.h that products need, in AVX2 and AVX-512. */
#ifndef X86_VEC_ISA_H
#define X86_VEC_ISA_H

#include <immintrin.h>

#ifdef __AVX512F__
#define VEC_REGISTER_NAME "zmm"
#define MM(name) _mm512_##name
typedef __m512i native_ivec;
#else
#define VEC_REGISTER_NAME "ymm"
#define MM(name) _mm256_##name
typedef __m256i native_ivec;
#endif

/* A CPU overlaps only a few chains of dependent instructions, so a tile is faster an operation at a
 * time than a vector at a time. With 16 registers that order spills. */
INLINE vec vec_in_order(vec value)
{
    if (VEC_REGISTERS == 32)
        __asm__ volatile("" : "+v"(value));
    return value;
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return MM(fmadd_ps)(a, b, c);
}

INLINE vec vec_min(vec a, vec b)
{
    return MM(min_ps)(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return MM(max_ps)(a, b);
}

INLINE vec vec_min_number(vec a, vec b)
{
    return MM(min_ps)(a, b);
}

INLINE vec vec_max_number(vec a, vec b)
{
    return MM(max_ps)(a, b);
}

INLINE ivec vec_to_int(vec value)
{
    return (ivec)MM(cvtps_epi32)(value);
}

#ifdef __AVX512F__

INLINE vec vec_round(vec value)
{
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* A quarter and a half of a vector's bytes. */
#define LOAD_QUARTER(from) _mm_loadu_si128(from)
#define LOAD_HALF(from) _mm256_loadu_si256(from)

INLINE void ivec_store_16(void *to, ivec value)
{
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)value));
}

INLINE void ivec_store_8(void *to, ivec value)
{
    _mm_storeu_si128(to, _mm512_cvtepi32_epi8((__m512i)value));
}

#else

INLINE vec vec_round(vec value)
{
    return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

#define LOAD_QUARTER(from) _mm_loadu_si64(from)
#define LOAD_HALF(from) _mm_loadu_si128(from)

INLINE __m128i narrow_to_16(ivec value)
{
    return _mm_packs_epi32(_mm256_castsi256_si128((__m256i)value),
                           _mm256_extracti128_si256((__m256i)value, 1));
}

INLINE void ivec_store_16(void *to, ivec value)
{
    _mm_storeu_si128(to, narrow_to_16(value));
}

INLINE void ivec_store_8(void *to, ivec value)
{
    const __m128i low_bytes = _mm_set_epi64x(0, 0x0e0c0a0806040200);
    _mm_storeu_si64(to, _mm_shuffle_epi8(narrow_to_16(value), low_bytes));
}

#endif

INLINE ivec ivec_load_i8(const void *from)
{
    return (ivec)MM(cvtepi8_epi32)(LOAD_QUARTER(from));
}

INLINE ivec ivec_load_u8(const void *from)
{
    return (ivec)MM(cvtepu8_epi32)(LOAD_QUARTER(from));
}

INLINE ivec ivec_load_i16(const void *from)
{
    return (ivec)MM(cvtepi16_epi32)(LOAD_HALF(from));
}

INLINE ivec ivec_add_nibble_products(ivec sums, ivec nibbles, ivec bytes)
{
#ifdef __AVX512VNNI__
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(nibbles), "v"(bytes));
#elif defined(__AVXVNNI__)
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(nibbles), "v"(bytes));
#else
    sums = (ivec)MM(add_epi16)((native_ivec)sums,
                               MM(maddubs_epi16)((native_ivec)nibbles, (native_ivec)bytes));
    VEC_KEEP_IN_REGISTER(sums); /* Or all the products are made first, and spilled. */
#endif
    return sums;
}

INLINE ivec ivec_join_pairs(ivec pairs)
{
    return (ivec)MM(madd_epi16)((native_ivec)pairs, MM(set1_epi16)(1));
}

INLINE ivec ivec_dot_i16(ivec a, ivec b)
{
    return (ivec)MM(madd_epi16)((native_ivec)a, (native_ivec)b);
}

INLINE void wvec_multiply_wide(wvec a, wvec b, ivec halves[2])
{
    const native_ivec low = MM(mullo_epi16)((native_ivec)a, (native_ivec)b),
                      high = MM(mulhi_epi16)((native_ivec)a, (native_ivec)b);
    halves[0] = (ivec)MM(unpacklo_epi16)(low, high);
    halves[1] = (ivec)MM(unpackhi_epi16)(low, high);
}

INLINE unsigned vec_nonzero_bits(vec value)
{
#ifdef __AVX512F__
    return _mm512_cmp_ps_mask(value, (vec){ 0 }, _CMP_NEQ_UQ);
#else
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(value, (vec){ 0 }, _CMP_NEQ_UQ));
#endif
}

INLINE void vec_transpose(vec rows[VEC_LANES])
{
    vec t[VEC_LANES];
    UNROLLED_FOR (i, VEC_LANES / 4) {
        const vec *r = rows + 4 * i;
        const vec low01 = MM(unpacklo_ps)(r[0], r[1]), high01 = MM(unpackhi_ps)(r[0], r[1]);
        const vec low23 = MM(unpacklo_ps)(r[2], r[3]), high23 = MM(unpackhi_ps)(r[2], r[3]);
        t[4 * i] = MM(shuffle_ps)(low01, low23, 0x44);
        t[4 * i + 1] = MM(shuffle_ps)(low01, low23, 0xee);
        t[4 * i + 2] = MM(shuffle_ps)(high01, high23, 0x44);
        t[4 * i + 3] = MM(shuffle_ps)(high01, high23, 0xee);
    }
    UNROLLED_FOR (i, 4) {
#ifdef __AVX512F__
        const vec even01 = _mm512_shuffle_f32x4(t[i], t[i + 4], 0x88);
        const vec odd01 = _mm512_shuffle_f32x4(t[i], t[i + 4], 0xdd);
        const vec even23 = _mm512_shuffle_f32x4(t[i + 8], t[i + 12], 0x88);
        const vec odd23 = _mm512_shuffle_f32x4(t[i + 8], t[i + 12], 0xdd);
        rows[i] = _mm512_shuffle_f32x4(even01, even23, 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(odd01, odd23, 0x88);
        rows[i + 8] = _mm512_shuffle_f32x4(even01, even23, 0xdd);
        rows[i + 12] = _mm512_shuffle_f32x4(odd01, odd23, 0xdd);
#else
        rows[i] = _mm256_permute2f128_ps(t[i], t[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(t[i], t[i + 4], 0x31);
#endif
    }
}

#endif
