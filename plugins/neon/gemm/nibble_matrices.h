/* Tiles of nibbles.h by SMMLA, which multiplies two rows by two columns over eight bytes. Those are
 * the even units of a vector of a row, or its odd ones. Sums lie as they do in matrices.h. */
#ifndef NEON_GEMM_NIBBLE_MATRICES_H
#define NEON_GEMM_NIBBLE_MATRICES_H

#define LOWBIT_PAIRS_ROWS

/* The first row takes the even units of both, and the second the odd ones. */
INLINE void pair_rows(char *first, char *second, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += VEC_BYTES) {
        const vec upper = vec_load(first + at), lower = vec_load(second + at);
        vec_store(first + at, vuzp1q_f32(upper, lower));
        vec_store(second + at, vuzp2q_f32(upper, lower));
    }
}

/* Before and after a group's blocks. It is its own inverse. */
INLINE void exchange_sums(int rows, byte_tile dots)
{
    UNROLLED_FOR (pair, rows / 2)
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            const vec upper = (vec)dots[2 * pair][j], lower = (vec)dots[2 * pair + 1][j];
            UNROLLED_FOR (half, 2)
                dots[2 * pair + half][j] = (ivec)halves_of(half, upper, lower);
        }
}

INLINE void add_block(int rows, const char *words, const char *x, size_t stride, byte_tile dots)
{
    if (rows == 1) {
        add_dots(rows, words, x, stride, dots);
        return;
    }
    UNROLLED_FOR (part, LOWBIT_BLOCK / VEC_BYTES) {
        bvec columns[LOWBIT_VECTORS][2];
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            const ivec first = (ivec)load_words(words, 2 * part, j),
                       second = (ivec)load_words(words, 2 * part + 1, j);
            columns[j][0] = (bvec)vzip1q_s32(first, second);
            columns[j][1] = (bvec)vzip2q_s32(first, second);
        }
        UNROLLED_FOR (odd, 2) {
            vec paired[TILE_ROWS / 2];
            UNROLLED_FOR (pair, rows / 2)
                paired[pair] =
                    load_in_order(x + (2 * pair + odd) * stride + part * VEC_BYTES, VEC_BYTES);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                UNROLLED_FOR (half, 2) {
                    const bvec both = columns[j][half];
                    const bvec fields = odd ? high_fields(both) : low_fields(both);
                    UNROLLED_FOR (pair, rows / 2)
                        __asm__ volatile("smmla %0.4s, %1.16b, %2.16b"
                                         : "+w"(dots[2 * pair + half][j])
                                         : "w"(paired[pair]), "w"(fields));
                }
        }
    }
}

#endif
