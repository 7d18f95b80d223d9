/* Quantised rows times 4-bit fields, with an 8-bit dot product or without. */
#ifndef SIMD_UKERNELS_GEMM_LOWBIT_I8_H
#define SIMD_UKERNELS_GEMM_LOWBIT_I8_H

#include "simd/ukernels/gemm/lowbit.h"
#include "simd/vector.h"

#include "simd/ukernels/block.h"

enum { WIDTH = LOWBIT_VECTORS * VEC_LANES, ROW_BYTES = LOWBIT_VECTORS * VEC_BYTES };
/* Without a dot product, a block's sums are pairs of words, in registers of their own. */
enum { TILE_ROWS = VEC_DOTS_BYTES && VEC_REGISTERS >= 32 ? LOWBIT_MOST_TILE_ROWS : 4 };

enum { BLOCK_LINES = (5 * ROW_BYTES + 63) / 64 }; /* That cover a block and its scales. */

typedef ivec byte_tile[TILE_ROWS][LOWBIT_VECTORS];

INLINE vec weight_scales(const lowbit_layout *layout, const char *group, int vector)
{
    if (!layout->short_scales)
        return vec_load(group + vector * VEC_BYTES);
    const uvec both = (uvec)ivec_load(group);
    return (vec)(vector ? both & 0xffff0000 : both << 16);
}

/* Given that they vary. */
INLINE vec weight_zeros(const lowbit_layout *layout, const char *group, int vector)
{
    return vec_load(group + (lowbit_scale_vectors(layout) + (size_t)vector) * VEC_BYTES);
}

/* Keeps a pointer in a register, where the compiler would keep one for each offset from it. */
INLINE const char *opaque(const char *pointer)
{
#ifdef VEC_NIBBLE_BLOCKS
    __asm__("" : "+r"(pointer));
#endif
    return pointer;
}

/* A single row's two halves of each byte may have their own sums, to hide the latency. */
#ifdef VEC_NIBBLE_BLOCKS
#include VEC_NIBBLE_BLOCKS
#else
INLINE void add_block(int rows, bool unpacked, const char *words, const char *x, size_t stride,
                      byte_tile dots)
{
    (void)unpacked;
    const int sets = rows == 1 ? 2 : rows;
    byte_tile pairs = { 0 };
    UNROLLED_FOR (unit, LOWBIT_BLOCK / 4) {
        ivec fields[LOWBIT_VECTORS];
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            fields[j] = ivec_load(words + unit / 2 * ROW_BYTES + j * VEC_BYTES) >> unit % 2 * 4 &
                        0x0f0f0f0f;
        UNROLLED_FOR (i, rows) {
            ivec *sums = (VEC_DOTS_BYTES ? dots : pairs)[rows == 1 ? unit % 2 : i];
            int32_t four;
            memcpy(&four, x + i * stride + unit * 4, sizeof four);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                sums[j] = ivec_add_nibble_products(sums[j], fields[j], ivec_splat(four));
        }
    }
    UNROLLED_FOR (i, VEC_DOTS_BYTES ? 0 : sets)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            dots[i][j] += ivec_join_pairs(pairs[i][j]);
}
#endif

/* Some instructions take rows two by two, and keep their sums in a form of their own. */
#ifndef LOWBIT_PAIRS_ROWS
#define exchange_sums(rows, dots) ((void)0)
#endif

/* In the usual layout a group is one block, with no zeros of its own. */
INLINE bool is_usual(const lowbit_layout *layout)
{
    return layout->group_blocks == 1 && !layout->has_zeros;
}

INLINE lowbit_layout usual_layout(const lowbit_layout *layout)
{
    return (lowbit_layout){ 4, layout->groups, 1, false, layout->short_scales };
}

/* As ai-edge-quantizer writes blocks, and with one scale for each row. It has code of its own where
 * a branch would stall the pipeline. */
INLINE bool is_plainest(const lowbit_layout *layout, const lowbit_rows *x)
{
    return is_usual(layout) && layout->short_scales && !x->group_scales;
}

INLINE lowbit_layout plainest_layout(const lowbit_layout *layout)
{
    return (lowbit_layout){ 4, layout->groups, 1, false, true };
}

/* Where converting an integer is slower than a subtraction, one block's sums start from the bits of
 * a float whose last place is 1, and so are floats already. */
INLINE float sum_bias(const lowbit_layout *layout)
{
#ifdef LOWBIT_BIASES_SUMS
    return is_usual(layout) ? 0x1.8p23F : 0;
#else
    (void)layout;
    return 0;
#endif
}

INLINE vec real_sums(const lowbit_layout *layout, ivec dots)
{
    return sum_bias(layout) ? (vec)dots - sum_bias(layout) : vec_from_int(dots);
}

INLINE void begin_group(int rows, const lowbit_layout *layout, const char *group,
                        const int32_t *terms, byte_tile dots)
{
    UNROLLED_FOR (j, LOWBIT_VECTORS) {
        dots[1][j] = (ivec){ 0 };
        UNROLLED_FOR (i, rows)
            dots[i][j] = ivec_splat(terms[(size_t)i * layout->groups]);
    }
    if (layout->has_zeros)
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            const uvec zero = (uvec)vec_to_int(weight_zeros(layout, group, j));
            UNROLLED_FOR (i, rows)
                dots[i][j] = (ivec)((uvec)dots[i][j] * zero);
        }
}

/* `index` is the first row's group, among those of all rows. */
INLINE void end_group(int rows, const lowbit_layout *layout, const char *group, byte_tile dots,
                      const lowbit_rows *x, size_t index, float *sums)
{
    const int together = MIN(rows, VEC_REGISTERS >= 32 ? 4 : 2);
    vec scales[LOWBIT_VECTORS];
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        scales[j] = weight_scales(layout, group, j);
    const float *row_scales = x->group_scales;
    /* Each step is taken for several rows before the next, to hide its latency. */
    UNROLLED_FOR (part, rows / together) {
        const int first = part * together;
        vec reals[TILE_ROWS][LOWBIT_VECTORS], totals[TILE_ROWS][LOWBIT_VECTORS];
        UNROLLED_FOR (i, together)
            UNROLLED_FOR (j, LOWBIT_VECTORS) {
                totals[i][j] = vec_load(sums + (first + i) * WIDTH + j * VEC_LANES);
                reals[i][j] =
                    real_sums(layout, rows == 1 ? dots[0][j] + dots[1][j] : dots[first + i][j]);
            }
        if (row_scales)
            UNROLLED_FOR (i, together)
                UNROLLED_FOR (j, LOWBIT_VECTORS)
                    reals[i][j] *= row_scales[index + (size_t)(first + i) * layout->groups];
        UNROLLED_FOR (i, together)
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                totals[i][j] = vec_muladd(reals[i][j], scales[j], totals[i][j]);
        UNROLLED_FOR (i, together)
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                vec_store(sums + (first + i) * WIDTH + j * VEC_LANES, totals[i][j]);
    }
}

INLINE void fetch_block(const char *block)
{
    UNROLLED_FOR (line, BLOCK_LINES)
        __builtin_prefetch(block + line * 64);
}

/* A column's only scale waits for the epilogue. */
INLINE void store_dots(int rows, const lowbit_layout *layout, byte_tile dots, float *sums)
{
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            vec_store(sums + i * WIDTH + j * VEC_LANES, real_sums(layout, dots[i][j]));
}

/* If `unpacked`, the fields come from `x->room`. */
INLINE void multiply_byte_tile(int rows, bool unpacked, lowbit_layout layout, const char *panel,
                               const lowbit_rows *x, size_t row, float *sums)
{
    const size_t stride = lowbit_blocks(&layout) * LOWBIT_BLOCK;
    const char *values = (const char *)x->values + row * stride;
    const int32_t *terms = (const int32_t *)x->terms + row * layout.groups;
    const char *room = x->room;
    const bool is_unscaled = rows == TILE_ROWS && layout.groups == 1 && !x->group_scales;
    if (!is_unscaled)
        UNROLLED_FOR (i, rows * LOWBIT_VECTORS)
            vec_store(sums + i * VEC_LANES, (vec){ 0 });
    for (size_t index = 0; index < layout.groups; index++) {
        const char *group = panel;
        byte_tile dots;
        begin_group(rows, &layout, group, terms + index, dots);
        panel += lowbit_head_vectors(&layout) * VEC_BYTES;
        exchange_sums(rows, dots);
        for (size_t block = 0; block < layout.group_blocks; block++) {
            if (!unpacked)
                fetch_block(panel + LOWBIT_PREFETCH);
            add_block(rows, unpacked, unpacked ? room : panel, values, stride, dots);
            panel += 4 * ROW_BYTES;
            if (unpacked)
                room += LOWBIT_BLOCK * WIDTH;
            values += LOWBIT_BLOCK;
        }
        exchange_sums(rows, dots);
        if (is_unscaled)
            store_dots(rows, &layout, dots, sums);
        else
            end_group(rows, &layout, group, dots, x, row * layout.groups + index, sums);
    }
}

/* A last tile that is mostly rows computes leftovers for the rest. */
INLINE bool begins_tile(const lowbit_rows *x, size_t row)
{
    return row + TILE_ROWS / 2 < x->count;
}

/* Where splitting words takes the multipliers' pipes, several tiles share that work. */
#ifdef LOWBIT_UNPACKS
/* Half a tile leaves registers for the totals, which each group adds to. */
__attribute__((noinline)) static void multiply_half_tile(const lowbit_layout *layout,
                                                         const char *panel,
                                                         const lowbit_rows *given, size_t row,
                                                         float *sums)
{
    enum { ROWS = TILE_ROWS / 2 };
    const lowbit_rows x = *given;
    vec totals[ROWS * LOWBIT_VECTORS];
    if (is_plainest(layout, &x))
        multiply_byte_tile(ROWS, true, plainest_layout(layout), panel, &x, row, (float *)totals);
    else if (is_usual(layout))
        multiply_byte_tile(ROWS, true, usual_layout(layout), panel, &x, row, (float *)totals);
    else
        multiply_byte_tile(ROWS, true, *layout, panel, &x, row, (float *)totals);
    UNROLLED_FOR (i, ROWS * LOWBIT_VECTORS)
        vec_store(sums + i * VEC_LANES, totals[i]);
}

INLINE size_t multiply_unpacked(const lowbit_layout *layout, const char *panel,
                                const lowbit_rows *x, float *sums)
{
    enum { LEAST_TILES = 3 };
    if (!begins_tile(x, (LEAST_TILES - 1) * TILE_ROWS))
        return 0;
    const char *words = panel;
    char *to = x->room;
    for (size_t group = 0; group < layout->groups; group++) {
        words += lowbit_head_vectors(layout) * VEC_BYTES;
        for (size_t block = 0; block < layout->group_blocks; block++) {
            fetch_block(words + LOWBIT_PREFETCH);
            unpack_block(words, to);
            words += 4 * ROW_BYTES;
            to += LOWBIT_BLOCK * WIDTH;
        }
    }
    size_t row = 0;
    for (; begins_tile(x, row); row += TILE_ROWS) {
        if (layout->groups == 1) {
            multiply_byte_tile(TILE_ROWS, true, *layout, panel, x, row, sums + row * WIDTH);
            continue;
        }
        for (size_t half = row; half < row + TILE_ROWS; half += TILE_ROWS / 2)
            multiply_half_tile(layout, panel, x, half, sums + half * WIDTH);
    }
    return row;
}
#else
#define multiply_unpacked(layout, panel, x, sums) 0
#endif

static void multiply_i8(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                        float *sums)
{
    size_t row = multiply_unpacked(layout, panel, x, sums);
    for (; begins_tile(x, row); row += TILE_ROWS)
        multiply_byte_tile(TILE_ROWS, false, *layout, panel, x, row, sums + row * WIDTH);
    for (; row < x->count; row++)
        multiply_byte_tile(1, false, *layout, panel, x, row, sums + row * WIDTH);
}

#endif
