#include "simd/kernels/lowbit.h"

#include "simd/kernels/vec.h"

#include "simd/kernels/block.h"

enum {
    WIDTH = LOWBIT_VECTORS * VEC_LANES,
    ROW_BYTES = LOWBIT_VECTORS * VEC_BYTES,
    PREFETCH_BYTES = 2048,
    NIBBLES = 0x0f0f0f0f,
};

/* A word's low nibbles are its even fields, so each eight bytes become four even and four odd. */
static float arrange_bytes(int8_t *block)
{
    typedef int8_t bytes __attribute__((vector_size(16), aligned(1), may_alias));
    int32_t sum = 0;
    for (int i = 0; i < LOWBIT_BLOCK; i++)
        sum += block[i];
    for (bytes *half = (bytes *)block; half < (bytes *)(block + LOWBIT_BLOCK); half++)
        *half = __builtin_shufflevector(*half, *half, 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11,
                                        13, 15);
    return (float)sum;
}

/* Fields are masked but not shifted down, so x is divided by their place. The last is shifted,
 * since it would be read as signed. */
static float arrange_floats(float *block, uint32_t bits)
{
#define TWICE(...) __VA_ARGS__, __VA_ARGS__
    static const float places[2][16] = {
        { TWICE(1, 0x1p-4F, 0x1p-8F, 0x1p-12F, 0x1p-16F, 0x1p-20F, 0x1p-24F, 1) },
        { TWICE(TWICE(1, 0x1p-8F, 0x1p-16F, 1)) },
    };
    vec sum = { 0 };
    for (int i = 0; i < LOWBIT_BLOCK; i += VEC_LANES) {
        sum += vec_load(block + i);
        vec_store(block + i, vec_load(block + i) * vec_load(places[bits == 8] + i % 16));
    }
    return vec_total(sum);
}

static void arrange(const lowbit_layout *layout, const lowbit_rows *x)
{
    for (size_t i = 0; i < x->count * lowbit_blocks(layout); i++)
        x->block_sums[i] =
            x->quant ? arrange_bytes((int8_t *)x->values + i * LOWBIT_BLOCK)
                     : arrange_floats((float *)x->values + i * LOWBIT_BLOCK, layout->bits);
}

typedef vec tile[LOWBIT_TILE_ROWS][LOWBIT_VECTORS];

INLINE void dot_bytes(int rows, const char *words, const char *x, size_t stride, tile dots)
{
    ivec pairs[LOWBIT_TILE_ROWS][LOWBIT_VECTORS] = { 0 };
    UNROLLED_FOR (unit, LOWBIT_BLOCK / 4) {
        ivec fields[LOWBIT_VECTORS];
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            fields[j] =
                ivec_load(words + unit / 2 * ROW_BYTES + j * VEC_BYTES) >> unit % 2 * 4 & NIBBLES;
        UNROLLED_FOR (i, rows) {
            int32_t four;
            memcpy(&four, x + i * stride + unit * 4, sizeof four);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                pairs[i][j] = ivec_add_nibble_pairs(pairs[i][j], fields[j], ivec_splat(four));
        }
    }
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            dots[i][j] = vec_from_int(ivec_join_pairs(pairs[i][j]));
}

/* Two sets of sums hide the latency. */
INLINE void dot_floats(int bits, const char *words, const float *x, tile dots)
{
    const int fields = 32 / bits;
    vec sums[2][LOWBIT_VECTORS] = { 0 };
    for (int word = 0; word < bits; word++, words += ROW_BYTES, x += fields)
        UNROLLED_FOR (f, fields)
            UNROLLED_FOR (j, LOWBIT_VECTORS) {
                const uvec all = (uvec)ivec_load(words + j * VEC_BYTES);
                const uvec field =
                    f == fields - 1 ? all >> f * bits : all & ((1U << bits) - 1) << f * bits;
                sums[f % 2][j] =
                    vec_fma(vec_from_int((ivec)field), vec_splat(x[f]), sums[f % 2][j]);
            }
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        dots[0][j] = sums[0][j] + sums[1][j];
}

typedef struct group {
    vec scale[LOWBIT_VECTORS], zero[LOWBIT_VECTORS];
    const char *words;
} group;

INLINE group group_at(const lowbit_layout *layout, const char *start)
{
    group g = { .words = start + (1 + layout->has_zeros) * ROW_BYTES };
    UNROLLED_FOR (j, LOWBIT_VECTORS) {
        g.scale[j] = vec_load(start + j * VEC_BYTES);
        g.zero[j] = layout->has_zeros ? vec_load(start + ROW_BYTES + j * VEC_BYTES)
                                      : vec_splat(layout->bits == 4 ? 8 : 128);
    }
    return g;
}

INLINE void multiply_tile(bool bytes, int bits, int rows, lowbit_layout layout, const char *panel,
                          const lowbit_rows *x, size_t row, float *sums)
{
    const size_t blocks = lowbit_blocks(&layout), step = LOWBIT_BLOCK * (bytes ? 1 : sizeof(float));
    const char *values = (const char *)x->values + row * blocks * step;
    const float *block_sums = x->block_sums + row * blocks;
    tile total = { 0 }, dots;
    for (size_t index = 0; index < layout.groups; index++) {
        const group g = group_at(&layout, panel);
        panel = g.words;
        for (size_t block = 0; block < layout.group_blocks; block++) {
            UNROLLED_FOR (line, (bits + 1) * ROW_BYTES / 64)
                __builtin_prefetch(panel + PREFETCH_BYTES + line * 64);
            if (bytes)
                dot_bytes(rows, panel, values, blocks * step, dots);
            else
                dot_floats(bits, panel, (const float *)values, dots);
            UNROLLED_FOR (i, rows)
                UNROLLED_FOR (j, LOWBIT_VECTORS)
                    total[i][j] =
                        vec_fma(vec_fma(-g.zero[j], vec_splat(block_sums[i * blocks]), dots[i][j]),
                                g.scale[j], total[i][j]);
            panel += bits * ROW_BYTES;
            values += step;
            block_sums++;
        }
    }
    UNROLLED_FOR (i, rows)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            vec_store(sums + (row + i) * WIDTH + j * VEC_LANES, total[i][j]);
}

static void multiply(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                     float *sums)
{
    size_t row = 0;
    for (; x->quant && row + LOWBIT_TILE_ROWS <= x->count; row += LOWBIT_TILE_ROWS)
        multiply_tile(true, 4, LOWBIT_TILE_ROWS, *layout, panel, x, row, sums);
    for (; row < x->count; row++)
        if (x->quant)
            multiply_tile(true, 4, 1, *layout, panel, x, row, sums);
        else if (layout->bits == 4)
            multiply_tile(false, 4, 1, *layout, panel, x, row, sums);
        else
            multiply_tile(false, 8, 1, *layout, panel, x, row, sums);
}

static void expand(const lowbit_layout *layout, const char *panel, float *to)
{
    const uint32_t bits = layout->bits, mask = (1U << bits) - 1;
    for (size_t index = 0; index < layout->groups; index++) {
        const group g = group_at(layout, panel);
        const char *end = panel + lowbit_group_rows(layout) * ROW_BYTES;
        for (panel = g.words; panel < end; panel += ROW_BYTES) {
            __builtin_prefetch(panel + PREFETCH_BYTES);
            for (uint32_t shift = 0; shift < 32; shift += bits, to += WIDTH)
                UNROLLED_FOR (j, LOWBIT_VECTORS) {
                    const uvec field = (uvec)ivec_load(panel + j * VEC_BYTES) >> shift & mask;
                    vec_store(to + j * VEC_LANES,
                              (vec_from_int((ivec)field) - g.zero[j]) * g.scale[j]);
                }
        }
    }
}

static void finish(const float *tail, const lowbit_rows *x, const float *sums,
                   const lowbit_result *result)
{
    const vec low = vec_splat(result->clamp.min), high = vec_splat(result->clamp.max);
    for (size_t column = 0; column < result->columns; column += VEC_LANES) {
        const size_t count = MIN(result->columns - column, VEC_LANES);
        const vec factor = vec_load(tail + LOWBIT_FACTOR * WIDTH + column);
        const vec total = vec_load(tail + LOWBIT_TOTAL * WIDTH + column);
        const vec bias = vec_load(tail + LOWBIT_BIAS * WIDTH + column);
        for (size_t row = 0, at = column; row < x->count; row++, at += result->stride) {
            const dynamic_quant quant = x->quant ? x->quant[row] : (dynamic_quant){ .scale = 1 };
            const vec sum = vec_load(sums + row * WIDTH + column) - total * (float)quant.zero_point;
            vec y = vec_fma(sum, factor * quant.scale, bias);
            if (count < VEC_LANES) {
                y += result->residual ? vec_load_first(result->residual + at, count) : (vec){ 0 };
                vec_store_first(result->y + at, vec_clamp(y, low, high), count);
            } else {
                y += result->residual ? vec_load(result->residual + at) : (vec){ 0 };
                vec_store(result->y + at, vec_clamp(y, low, high));
            }
        }
    }
}

const lowbit_kernels ISA_NAME(lowbit) = { arrange, multiply, expand, finish };
