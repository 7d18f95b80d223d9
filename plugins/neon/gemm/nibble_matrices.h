/* Tiles of nibbles.h by SMMLA, which multiplies two rows by two columns over eight bytes. Those are
 * the even units of a vector of a row, or its odd ones. Sums lie as they do in matrices.h. */
#ifndef NEON_GEMM_NIBBLE_MATRICES_H
#define NEON_GEMM_NIBBLE_MATRICES_H

#define LOWBIT_PAIRS_ROWS

enum { BLOCK_PARTS = LOWBIT_BLOCK / VEC_BYTES };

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

/* Two columns of a vector, over two of their words. */
INLINE void load_columns(const char *words, int part, int vector, bvec halves[2])
{
    bvec_zip(sizeof(int32_t), load_words(words, 2 * part, vector),
             load_words(words, 2 * part + 1, vector), halves);
}

INLINE void unpack_block(const char *words, char *to)
{
    UNROLLED_FOR (part, BLOCK_PARTS)
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            bvec columns[2];
            load_columns(words, part, j, columns);
            UNROLLED_FOR (half, 2)
                store_unpacked(to, 2 * part + half, j, columns[half]);
        }
}

INLINE void add_block(int rows, bool unpacked, const char *words, const char *x, size_t stride,
                      byte_tile dots)
{
    if (rows == 1) {
        add_dots(rows, false, words, x, stride, dots);
        return;
    }
    UNROLLED_FOR (part, BLOCK_PARTS) {
        vec paired[TILE_ROWS];
        UNROLLED_FOR (i, rows)
            paired[i] = load_in_order(x + i * stride + part * VEC_BYTES, VEC_BYTES);
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            bvec columns[2];
            if (!unpacked)
                load_columns(words, part, j, columns);
            UNROLLED_FOR (half, 2) {
                bvec fields[2];
                UNROLLED_FOR (odd, 2)
                    fields[odd] = unpacked ? load_words(words, 2 * (2 * part + half) + odd, j)
                                           : fields_of(columns[half], odd);
                UNROLLED_FOR (odd, 2)
                    UNROLLED_FOR (pair, rows / 2)
                        __asm__ volatile("smmla %0.4s, %1.16b, %2.16b"
                                         : "+w"(dots[2 * pair + half][j])
                                         : "w"(paired[2 * pair + odd]), "w"(fields[odd]));
            }
        }
    }
}

#endif
