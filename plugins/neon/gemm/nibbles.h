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

/* What a vector of words holds: an even unit and the one after. */
typedef struct field_pair {
    bvec low, high;
} field_pair;

INLINE field_pair split_word(bvec word)
{
    field_pair both;
    __asm__ volatile("and %0.16b, %1.16b, %2.16b"
                     : "=w"(both.low)
                     : "w"(word), "w"(vdupq_n_u8(0x0f)));
    __asm__ volatile("ushr %0.16b, %1.16b, #4" : "=w"(both.high) : "w"(word));
    return both;
}

INLINE bvec fields_for(field_pair both, int unit)
{
    return unit % 2 ? both.high : both.low;
}

#ifdef __ARM_FEATURE_DOTPROD
#define LOWBIT_UNPACKS

/* In a block that unpack_block wrote. */
INLINE field_pair load_unpacked(const char *block, int index, int vector)
{
    const char *from = block + 2 * (index * ROW_BYTES + vector * VEC_BYTES);
    return (field_pair){ (bvec)load_in_order(from, VEC_BYTES),
                         (bvec)load_in_order(from + VEC_BYTES, VEC_BYTES) };
}

INLINE void store_unpacked(char *block, int index, int vector, bvec word)
{
    char *to = block + 2 * (index * ROW_BYTES + vector * VEC_BYTES);
    const field_pair both = split_word(word);
    bvec_store(to, both.low);
    bvec_store(to + VEC_BYTES, both.high);
}

/* Words that are still to be split go in `low`. */
INLINE void load_weights(bool unpacked, const char *words, int index, field_pair *to)
{
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        to[j] =
            unpacked ? load_unpacked(words, index, j) : (field_pair){ load_words(words, index, j) };
}

/* A row comes two units at a time, since a Cortex-A55 loads those beside an SDOT. Two rows take
 * turns, and their next values are loaded while the two after them are multiplied. */
INLINE void add_dots(int rows, bool unpacked, const char *words, const char *x, size_t stride,
                     byte_tile dots)
{
    const int together = MIN(rows, 2), count = BLOCK_WORDS * rows;
    vec values[BLOCK_WORDS * TILE_ROWS];
    field_pair next_weights[LOWBIT_VECTORS], weights[LOWBIT_VECTORS];
    load_weights(unpacked, words, 0, next_weights);
    UNROLLED_FOR (i, together)
        values[i] = load_in_order(x + i * stride, 8);
    UNROLLED_FOR (turn, count / together) {
        const int first = turn * together, word = first / rows;
        if (first % rows == 0)
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                weights[j] = unpacked ? next_weights[j] : split_word(next_weights[j].low);
        UNROLLED_FOR (unit, 2)
            UNROLLED_FOR (i, together) {
                const int row = (first + i) % rows, next = first + together + i;
                UNROLLED_FOR (j, LOWBIT_VECTORS)
                    WITH_UNIT(unit, __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                                                     : "+w"(dots[row][j])
                                                     : "w"(fields_for(weights[j], unit)),
                                                       "w"(values[first + i]), "i"(UNIT)));
                if (unit == 0 && next < count)
                    values[next] = load_in_order(x + next % rows * stride + next / rows * 8, 8);
            }
        if (first % rows == 0 && word + 1 < BLOCK_WORDS)
            load_weights(unpacked, words, word + 1, next_weights);
    }
}

#ifdef NEON_MATRICES
#include "gemm/nibble_matrices.h"
#else
#define add_block add_dots

INLINE void unpack_block(const char *words, char *to)
{
    UNROLLED_FOR (index, BLOCK_WORDS)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            store_unpacked(to, index, j, load_words(words, index, j));
}
#endif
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
    field_pair weights[LOWBIT_VECTORS];
    vec next = load_four(x);
    UNROLLED_FOR (unit, BLOCK_UNITS) {
        if (unit % 2 == 0)
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                weights[j] = split_word(load_words(words, unit / 2, j));
        UNROLLED_FOR (i, rows) {
            const vec four = next;
            const int after = unit * rows + i + 1;
            if (after < BLOCK_UNITS * rows)
                next = load_four(x + after % rows * stride + after / rows * 4);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                add_products(unit == 0, halves[i][j], fields_for(weights[j], unit), four);
        }
    }
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            dots[i][j] = vpadalq_s16(dots[i][j], vpaddq_s16(halves[i][j][0], halves[i][j][1]));
}
#endif

#endif
