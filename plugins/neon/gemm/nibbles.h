/* A block of simd/ukernels/gemm/lowbit_i8.h, with its instructions in the order written. Without
 * SDOT, each half of a vector has 16-bit sums of its own, so that eight products take one SMLAL. */
#ifndef NEON_GEMM_NIBBLES_H
#define NEON_GEMM_NIBBLES_H

#include "gemm/ordered.h"

enum { BLOCK_UNITS = LOWBIT_BLOCK / 4, BLOCK_WORDS = BLOCK_UNITS / 2 };

INLINE bvec load_words(const char *words, int index, int vector)
{
    return (bvec)load_in_order(words + index * ROW_BYTES + vector * VEC_BYTES, VEC_BYTES);
}

INLINE bvec low_fields(bvec both)
{
    return both & 0x0f;
}

INLINE bvec high_fields(bvec both)
{
    return both >> 4;
}

/* The fields of an even unit and of the one after, for each vector of columns. */
INLINE void split_words(const bvec both[LOWBIT_VECTORS], bvec fields[2][LOWBIT_VECTORS])
{
    UNROLLED_FOR (j, LOWBIT_VECTORS) {
        fields[0][j] = low_fields(both[j]);
        fields[1][j] = high_fields(both[j]);
    }
}

#ifdef __ARM_FEATURE_DOTPROD
/* A row comes two units at a time, since a Cortex-A55 loads those beside an SDOT. Two rows take
 * turns, and their next values are loaded while the two after them are multiplied. */
INLINE void add_dots(int rows, const char *words, const char *x, size_t stride, byte_tile dots)
{
    const int together = MIN(rows, 2), count = BLOCK_WORDS * rows;
    vec values[BLOCK_WORDS * TILE_ROWS];
    bvec both[LOWBIT_VECTORS], fields[2][LOWBIT_VECTORS];
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        both[j] = load_words(words, 0, j);
    UNROLLED_FOR (i, together)
        values[i] = load_in_order(x + i * stride, 8);
    UNROLLED_FOR (turn, count / together) {
        const int first = turn * together, word = first / rows;
        if (first % rows == 0)
            split_words(both, fields);
        UNROLLED_FOR (unit, 2)
            UNROLLED_FOR (i, together) {
                const int row = (first + i) % rows, next = first + together + i;
                UNROLLED_FOR (j, LOWBIT_VECTORS)
                    WITH_UNIT(unit, __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                                                     : "+w"(dots[rows == 1 ? unit : row][j])
                                                     : "w"(fields[unit][j]), "w"(values[first + i]),
                                                       "i"(UNIT)));
                if (unit == 0 && next < count)
                    values[next] = load_in_order(x + next % rows * stride + next / rows * 8, 8);
            }
        if (first % rows == 0 && word + 1 < BLOCK_WORDS)
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                both[j] = load_words(words, word + 1, j);
    }
}

#ifdef NEON_MATRICES
#include "gemm/nibble_matrices.h"
#else
#define add_block add_dots
#endif
#else
INLINE void add_products(bool is_first, wvec halves[2], bvec fields, vec four)
{
    if (is_first)
        __asm__ volatile("smull %0.8h, %2.8b, %3.8b\n\tsmull2 %1.8h, %2.16b, %3.16b"
                         : "=&w"(halves[0]), "=&w"(halves[1])
                         : "w"(fields), "w"(four));
    else
        __asm__ volatile("smlal %0.8h, %2.8b, %3.8b\n\tsmlal2 %1.8h, %2.16b, %3.16b"
                         : "+&w"(halves[0]), "+&w"(halves[1])
                         : "w"(fields), "w"(four));
}

INLINE vec load_four(const char *from)
{
    vec four;
    __asm__ volatile("ld1r {%0.4s}, %1" : "=w"(four) : "Q"(*(const char(*)[4])from));
    return four;
}

INLINE void add_block(int rows, const char *words, const char *x, size_t stride, byte_tile dots)
{
    wvec halves[TILE_ROWS][LOWBIT_VECTORS][2];
    bvec fields[2][LOWBIT_VECTORS];
    vec next = load_four(x);
    UNROLLED_FOR (unit, BLOCK_UNITS) {
        if (unit % 2 == 0)
            split_words((bvec[]){ load_words(words, unit / 2, 0), load_words(words, unit / 2, 1) },
                        fields);
        UNROLLED_FOR (i, rows) {
            const vec four = next;
            const int after = unit * rows + i + 1;
            if (after < BLOCK_UNITS * rows)
                next = load_four(x + after % rows * stride + after / rows * 4);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                add_products(unit == 0, halves[i][j], fields[unit % 2][j], four);
        }
    }
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            dots[i][j] = vpadalq_s16(dots[i][j], vpaddq_s16(halves[i][j][0], halves[i][j][1]));
}
#endif

#endif
