/* The blocks of nibbles.h, by SDOT. Each instruction of arithmetic is a beat, beside which a
 * Cortex-A55 can load 64 bits or prefetch. */
#ifndef NEON_GEMM_NIBBLE_DOTS_H
#define NEON_GEMM_NIBBLE_DOTS_H

#define LOWBIT_BIASES_SUMS
#define LOWBIT_JOINS_STREAMS
#define LOWBIT_UNPACKS

/* An unpacked block has a row for each unit. */
INLINE void store_unpacked(char *block, int index, int vector, bvec word)
{
    UNROLLED_FOR (odd, 2)
        bvec_store(block + (2 * index + odd) * ROW_BYTES + vector * VEC_BYTES,
                   fields_of(word, odd));
}

/* A row of a panel, which is loaded over LOAD_BEATS. */
typedef struct row_load {
    bvec vectors[LOWBIT_VECTORS];
    uint64_t upper_halves[LOWBIT_VECTORS];
} row_load;

enum { LOAD_BEATS = 3 * LOWBIT_VECTORS };

INLINE void load_on_beat(row_load *l, const char *from, int beat)
{
#ifdef NEON_CORTEX_A55
    const int j = beat < 2 * LOWBIT_VECTORS ? beat / 2 : beat % 2;
    if (beat < 2 * LOWBIT_VECTORS && beat % 2 == 0)
        l->vectors[j] = (bvec)load_in_order(from + j * VEC_BYTES, 8);
    else if (beat < 2 * LOWBIT_VECTORS)
        __asm__ volatile("ldr %0, %1"
                         : "=r"(l->upper_halves[j])
                         : "m"(*(const loose_half_vec *)(from + j * VEC_BYTES + 8)));
    else if (beat < LOAD_BEATS)
        __asm__ volatile("ins %0.d[1], %1" : "+w"(l->vectors[j]) : "r"(l->upper_halves[j]));
#else
    if (beat < LOWBIT_VECTORS)
        l->vectors[beat] = load_words(from, 0, beat);
#endif
}

INLINE row_load load_at_once(const char *from)
{
    row_load l = { 0 };
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        l.vectors[j] = load_words(from, 0, j);
    return l;
}

/* Four depths of a vector of columns, by the lower or the upper half of eight `values`. */
INLINE void add_dot(ivec *sums, bvec fields, vec values, int unit)
{
    WITH_UNIT(unit % 2, __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                                         : "+w"(*sums)
                                         : "w"(fields), "w"(values), "i"(UNIT)));
}

/* Has the compiler make any copies of the sums here, and not between the products. */
INLINE void keep_sums(int rows, byte_tile dots)
{
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            __asm__ volatile("" : "+w"(dots[i][j]));
}

/* The streams take turns at each word, and share the loads of the row. */
INLINE void add_stream_blocks(const char *const *words, const char *x, byte_tile *dots)
{
    enum { TURNS = BLOCK_WORDS * GEMM_STREAMS, FIELDS = 2 * LOWBIT_VECTORS };
    vec values[BLOCK_WORDS] = { load_in_order(x, 8) };
    row_load next = load_at_once(words[0]);
    UNROLLED_FOR (i, GEMM_STREAMS)
        keep_sums(1, dots[i]);
    UNROLLED_FOR (turn, TURNS) {
        const int stream = turn % GEMM_STREAMS, word = turn / GEMM_STREAMS, after = turn + 1;
        const row_load packed = next;
        bvec fields[FIELDS];
        UNROLLED_FOR (beat, 2 * FIELDS) {
            const int j = beat % LOWBIT_VECTORS, unit = beat % FIELDS / LOWBIT_VECTORS;
            if (beat < FIELDS)
                fields[beat] = fields_of(packed.vectors[j], unit);
            else
                add_dot(&dots[stream][0][j], fields[beat % FIELDS], values[word], unit);
            if (after < TURNS)
                load_on_beat(&next, words[after % GEMM_STREAMS] + after / GEMM_STREAMS * ROW_BYTES,
                             beat);
            if (beat == LOAD_BEATS && word < BLOCK_LINES)
                fetch_in_order(words[stream] + GEMM_STREAM_PREFETCH + word * 64);
        }
        if (stream == 0 && word + 1 < BLOCK_WORDS)
            values[word + 1] = load_in_order(x + (word + 1) * 8, 8);
    }
}

/* A row's values come two units at a time. Each row's next are loaded after their last use. */
INLINE void add_dots(int rows, bool unpacked, const char *words, const char *x, size_t stride,
                     byte_tile dots)
{
    const char *row[TILE_ROWS];
    vec values[TILE_ROWS];
    row_load next = load_at_once(words), packed = next;
    UNROLLED_FOR (i, rows) {
        row[i] = opaque(i ? row[i - 1] + stride : x);
        values[i] = load_in_order(row[i], 8);
    }
    keep_sums(rows, dots);
    UNROLLED_FOR (unit, BLOCK_UNITS) {
        const int after = unpacked ? unit + 1 : unit / 2 + 1;
        const bool loads = unpacked ? after < BLOCK_UNITS : unit % 2 == 0 && after < BLOCK_WORDS;
        bvec fields[LOWBIT_VECTORS];
        packed = unit % 2 ? packed : next;
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            fields[j] = unpacked ? next.vectors[j] : fields_of(packed.vectors[j], unit);
        UNROLLED_FOR (beat, rows * LOWBIT_VECTORS) {
            const int i = beat / LOWBIT_VECTORS, j = beat % LOWBIT_VECTORS;
            add_dot(&dots[i][j], fields[j], values[i], unit);
            if (loads && rows > 1)
                load_on_beat(&next, words + after * ROW_BYTES, beat);
            if (j == LOWBIT_VECTORS - 1 && unit % 2 && unit + 1 < BLOCK_UNITS)
                values[i] = load_in_order(row[i] + (unit + 1) * 4, 8);
            if (j == 0 && rows > 1 && unit + 1 == BLOCK_UNITS) /* For the tile after this. */
                __asm__ volatile("prfm pldl1keep, [%0, %1]" : : "r"(row[i]), "r"(rows * stride));
        }
        if (loads && rows == 1)
            next = load_at_once(words + after * ROW_BYTES);
    }
    keep_sums(rows, dots);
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

#endif
