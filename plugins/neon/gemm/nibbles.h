/* A block of simd/ukernels/gemm/lowbit_i8.h, with its instructions in the order written. Without
 * SDOT, each half of a vector has 16-bit sums of its own, so that eight products take one SMLAL. */
#ifndef NEON_GEMM_NIBBLES_H
#define NEON_GEMM_NIBBLES_H

#include "gemm/ordered.h"

enum { BLOCK_UNITS = LOWBIT_BLOCK / 4, BLOCK_WORDS = BLOCK_UNITS / 2 };

INLINE int32_t sum_of_block(const char *block)
{
    const int8x16x2_t bytes = vld1q_s8_x2((const int8_t *)block);
    return vaddvq_s16(vpadalq_s8(vpaddlq_s8(bytes.val[0]), bytes.val[1]));
}

INLINE bvec load_words(const char *words, int index, int vector)
{
    return (bvec)load_in_order(words + index * ROW_BYTES + vector * VEC_BYTES, VEC_BYTES);
}

/* A vector of words holds an even unit and the one after. */
INLINE bvec fields_of(bvec word, int unit)
{
    bvec fields;
    if (unit % 2)
        __asm__ volatile("ushr %0.16b, %1.16b, #4" : "=w"(fields) : "w"(word));
    else
        __asm__ volatile("and %0.16b, %1.16b, %2.16b"
                         : "=w"(fields)
                         : "w"(word), "w"(vdupq_n_u8(0x0f)));
    return fields;
}

#ifdef __ARM_FEATURE_DOTPROD
#include "gemm/nibble_dots.h"
#else
/* Four bytes in each lane. */
INLINE vec load_four(const char *from)
{
    vec four;
    __asm__ volatile("ld1r {%0.4s}, %1" : "=w"(four) : "Q"(*(const char(*)[4])from));
    return four;
}

INLINE void add_products(bool is_first, wvec halves[2], bvec weights, vec four)
{
    if (is_first)
        __asm__ volatile("smull %0.8h, %2.8b, %3.8b\n\tsmull2 %1.8h, %2.16b, %3.16b"
                         : "=&w"(halves[0]), "=&w"(halves[1])
                         : "w"(weights), "w"(four));
    else
        __asm__ volatile("smlal %0.8h, %2.8b, %3.8b\n\tsmlal2 %1.8h, %2.16b, %3.16b"
                         : "+&w"(halves[0]), "+&w"(halves[1])
                         : "w"(weights), "w"(four));
}

INLINE void add_block(int rows, bool unpacked, const char *words, const char *x, size_t stride,
                      byte_tile dots)
{
    (void)unpacked;
    wvec halves[TILE_ROWS][LOWBIT_VECTORS][2];
    bvec weights[LOWBIT_VECTORS][2];
    vec next = load_four(x);
    UNROLLED_FOR (unit, BLOCK_UNITS) {
        if (unit % 2 == 0)
            UNROLLED_FOR (j, LOWBIT_VECTORS) {
                const bvec word = load_words(words, unit / 2, j);
                UNROLLED_FOR (odd, 2)
                    weights[j][odd] = fields_of(word, odd);
            }
        UNROLLED_FOR (i, rows) {
            const vec four = next;
            const int after = unit * rows + i + 1;
            if (after < BLOCK_UNITS * rows)
                next = load_four(x + after % rows * stride + after / rows * 4);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                add_products(unit == 0, halves[i][j], weights[j][unit % 2], four);
        }
    }
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            dots[i][j] = vpadalq_s16(dots[i][j], vpaddq_s16(halves[i][j][0], halves[i][j][1]));
}
#endif

#endif
