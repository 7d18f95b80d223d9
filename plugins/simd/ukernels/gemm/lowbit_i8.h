/* Quantised rows times 4-bit fields, with an 8-bit dot product or without. */
#ifndef SIMD_UKERNELS_GEMM_LOWBIT_I8_H
#define SIMD_UKERNELS_GEMM_LOWBIT_I8_H

#include "simd/ukernels/gemm/lowbit.h"
#include "simd/vector.h"

#include "simd/ukernels/block.h"

enum { WIDTH = LOWBIT_VECTORS * VEC_LANES, ROW_BYTES = LOWBIT_VECTORS * VEC_BYTES };
/* Without a dot product, a block's sums are pairs of words, in registers of their own. */
enum { TILE_ROWS = VEC_DOTS_BYTES && VEC_REGISTERS >= 32 ? LOWBIT_MOST_TILE_ROWS : 4 };

typedef ivec byte_tile[TILE_ROWS][LOWBIT_VECTORS];

/* A single row's two halves of each byte have their own sums, to hide the latency. */
INLINE void add_block(int rows, const char *words, const char *x, size_t stride, byte_tile dots)
{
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
            const uvec zero = (uvec)vec_to_int(vec_load(group + ROW_BYTES + j * VEC_BYTES));
            UNROLLED_FOR (i, rows)
                dots[i][j] = (ivec)((uvec)dots[i][j] * zero);
        }
}

INLINE void multiply_byte_tile(int rows, lowbit_layout layout, const char *panel,
                               const lowbit_rows *x, size_t row, float *sums)
{
    const size_t stride = lowbit_blocks(&layout) * LOWBIT_BLOCK;
    const char *values = (const char *)x->values + row * stride;
    const int32_t *terms = (const int32_t *)x->terms + row * layout.groups;
    sums += row * WIDTH;
    UNROLLED_FOR (i, rows * LOWBIT_VECTORS)
        vec_store(sums + i * VEC_LANES, (vec){ 0 });
    for (size_t index = 0; index < layout.groups; index++) {
        const char *group = panel;
        byte_tile dots;
        begin_group(rows, &layout, group, terms + index, dots);
        panel += (1 + layout.has_zeros) * ROW_BYTES;
        for (size_t block = 0; block < layout.group_blocks; block++) {
            UNROLLED_FOR (line, 5 * ROW_BYTES / 64)
                __builtin_prefetch(panel + LOWBIT_PREFETCH + line * 64);
            add_block(rows, panel, values, stride, dots);
            panel += 4 * ROW_BYTES;
            values += LOWBIT_BLOCK;
        }
        UNROLLED_FOR (j, LOWBIT_VECTORS) {
            const vec scale = vec_load(group + j * VEC_BYTES);
            UNROLLED_FOR (i, rows) {
                float *total = sums + i * WIDTH + j * VEC_LANES;
                const ivec dot = rows == 1 ? dots[0][j] + dots[1][j] : dots[i][j];
                vec real = vec_from_int(dot);
                if (x->group_scales)
                    real *= x->group_scales[(row + (size_t)i) * layout.groups + index];
                vec_store(total, vec_muladd(real, scale, vec_load(total)));
            }
        }
    }
}

/* A last tile that is mostly rows computes leftovers for the rest. */
static void multiply_i8(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                        float *sums)
{
    size_t row = 0;
    for (; row + TILE_ROWS / 2 < x->count; row += TILE_ROWS)
        multiply_byte_tile(TILE_ROWS, *layout, panel, x, row, sums);
    for (; row < x->count; row++)
        multiply_byte_tile(1, *layout, panel, x, row, sums);
}

#endif
