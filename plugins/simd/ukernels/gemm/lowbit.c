#include "simd/ukernels/gemm/lowbit_streams.h"

/* Where the field at that position, from the lowest bits up, lies in depth. */
INLINE uint32_t depth_of(uint32_t bits, uint32_t position)
{
    return bits == 4 ? position % 2 * 4 + position / 2 : position;
}

#ifndef VEC_NIBBLE_BLOCKS
/* Eight bytes at a time, raised to be unsigned. */
static int32_t sum_of_block(const char *block)
{
    const uint64_t ones = 0x0001000100010001, low = 0xff * ones;
    uint64_t sums = 0;
    UNROLLED_FOR (i, LOWBIT_BLOCK / 8) {
        uint64_t eight;
        memcpy(&eight, block + 8 * i, sizeof eight);
        eight ^= 0x8080 * ones;
        sums += (eight & low) + (eight >> 8 & low);
    }
    return (int32_t)(sums * ones >> 48) - 128 * LOWBIT_BLOCK;
}
#endif

/* Zeros that vary are multiplied in later. Several blocks hide each other's latency, and may run
 * on into the room for a whole tile. */
static void arrange_bytes(const lowbit_layout *layout, const lowbit_rows *x)
{
    enum { AT_ONCE = 4 };
    const size_t groups = x->count * layout->groups, group_blocks = layout->group_blocks;
    const int32_t factor = layout->has_zeros ? -1 : -8;
    const char *values = x->values;
    int32_t *terms = x->terms, sums[AT_ONCE];
    for (size_t block = 0; block < groups * group_blocks; block += AT_ONCE) {
        UNROLLED_FOR (i, AT_ONCE)
            sums[i] = sum_of_block(values + (block + i) * LOWBIT_BLOCK);
        UNROLLED_FOR (i, AT_ONCE)
            terms[block + i] = sums[i] * factor;
    }
    for (size_t group = 0; group_blocks > 1 && group < groups; group++) {
        int32_t sum = 0;
        for (size_t i = 0; i < group_blocks; i++)
            sum += terms[group * group_blocks + i];
        terms[group] = sum;
    }
}

/* Fields are masked but not shifted down, so x is divided by their place. The last is shifted,
 * since it would be read as signed. */
static float arrange_floats(float *block, uint32_t bits)
{
#define TWICE(...) __VA_ARGS__, __VA_ARGS__
    static const float places[2][16] = {
        { TWICE(1, 0x1p-8F, 0x1p-16F, 0x1p-24F, 0x1p-4F, 0x1p-12F, 0x1p-20F, 1) },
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
    if (x->quant)
        arrange_bytes(layout, x);
    for (size_t i = 0; !x->quant && i < x->count * lowbit_blocks(layout); i++)
        ((float *)x->terms)[i] =
            arrange_floats((float *)x->values + i * LOWBIT_BLOCK, layout->bits);
}

/* Two sets of sums hide the latency. */
INLINE void dot_floats(int bits, const char *words, const float *x, vec *dots)
{
    const int fields = 32 / bits;
    vec sums[2][LOWBIT_VECTORS] = { 0 };
    for (int word = 0; word < bits; word++, words += ROW_BYTES, x += fields)
        UNROLLED_FOR (f, fields)
            UNROLLED_FOR (j, LOWBIT_VECTORS) {
                const uvec all = (uvec)ivec_load(words + j * VEC_BYTES);
                const uvec field =
                    f == fields - 1 ? all >> f * bits : all & ((1U << bits) - 1) << f * bits;
                sums[f % 2][j] = vec_muladd(vec_from_int((ivec)field),
                                            vec_splat(x[depth_of(bits, f)]), sums[f % 2][j]);
            }
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        dots[j] = sums[0][j] + sums[1][j];
}

typedef struct group {
    vec scale[LOWBIT_VECTORS], zero[LOWBIT_VECTORS];
    const char *words;
} group;

INLINE group group_at(const lowbit_layout *layout, const char *start)
{
    group g = { .words = start + lowbit_head_vectors(layout) * VEC_BYTES };
    UNROLLED_FOR (j, LOWBIT_VECTORS) {
        g.scale[j] = weight_scales(layout, start, j);
        g.zero[j] = layout->has_zeros ? weight_zeros(layout, start, j)
                                      : vec_splat(layout->bits == 4 ? 8 : 128);
    }
    return g;
}

INLINE void multiply_row(int bits, lowbit_layout layout, const char *panel, const lowbit_rows *x,
                         size_t row, float *sums)
{
    const float *values = (const float *)x->values + row * lowbit_blocks(&layout) * LOWBIT_BLOCK;
    const float *block_sum = (const float *)x->terms + row * lowbit_blocks(&layout);
    vec total[LOWBIT_VECTORS] = { 0 }, dots[LOWBIT_VECTORS];
    for (size_t index = 0; index < layout.groups; index++) {
        const group g = group_at(&layout, panel);
        panel = g.words;
        for (size_t block = 0; block < layout.group_blocks; block++, block_sum++) {
            UNROLLED_FOR (line, (bits + 1) * ROW_BYTES / 64)
                __builtin_prefetch(panel + LOWBIT_PREFETCH + line * 64);
            dot_floats(bits, panel, values, dots);
            UNROLLED_FOR (j, LOWBIT_VECTORS)
                total[j] = vec_muladd(vec_muladd(-g.zero[j], vec_splat(*block_sum), dots[j]),
                                      g.scale[j], total[j]);
            panel += bits * ROW_BYTES;
            values += LOWBIT_BLOCK;
        }
    }
    UNROLLED_FOR (j, LOWBIT_VECTORS)
        vec_store(sums + row * WIDTH + j * VEC_LANES, total[j]);
}

static void multiply_f32(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                         float *sums)
{
    for (size_t row = 0; row < x->count; row++)
        if (layout->bits == 4)
            multiply_row(4, *layout, panel, x, row, sums);
        else
            multiply_row(8, *layout, panel, x, row, sums);
}

INLINE uvec byte_of_lanes(uvec words, int byte)
{
    static const uint32_t firsts[] = { 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12 };
    return (uvec)bvec_shuffle((bvec)words, (bvec)((uvec)ivec_load(firsts) + (0x80808000U + byte)));
}

INLINE void expand_fields(int bits, bool scales, const lowbit_layout *layout, const char *panel,
                          float *to)
{
    const int fields = 32 / bits;
    for (size_t index = 0; index < layout->groups; index++) {
        const group g = group_at(layout, panel);
        const char *end = panel + lowbit_group_vectors(layout) * VEC_BYTES;
        for (panel = g.words; panel < end; panel += ROW_BYTES, to += fields * WIDTH) {
            __builtin_prefetch(panel + LOWBIT_PREFETCH);
            vec values[32 / 4][LOWBIT_VECTORS];
            UNROLLED_FOR (j, LOWBIT_VECTORS) {
                const uvec words = (uvec)ivec_load(panel + j * VEC_BYTES);
                UNROLLED_FOR (f, fields) {
                    const uvec field =
                        bits == 8 ? byte_of_lanes(words, f) : words >> f * bits & 0x0f;
                    values[f][j] = vec_from_int((ivec)field) - g.zero[j];
                    if (scales)
                        values[f][j] *= g.scale[j];
                }
            }
            UNROLLED_FOR (f, fields)
                UNROLLED_FOR (j, LOWBIT_VECTORS)
                    vec_store(to + depth_of(bits, f) * WIDTH + j * VEC_LANES, values[f][j]);
        }
    }
}

static void expand(const lowbit_layout *layout, const char *panel, float *to)
{
    if (layout->bits == 4)
        expand_fields(4, true, layout, panel, to);
    else if (layout->groups > 1)
        expand_fields(8, true, layout, panel, to);
    else
        expand_fields(8, false, layout, panel, to);
}

enum { EPILOGUE_ROWS = 4 };

INLINE void finish_rows(int rows, size_t columns, const float *tail, const dynamic_quant *quants,
                        const float *sums, lowbit_result result)
{
    vec y[EPILOGUE_ROWS][LOWBIT_VECTORS];
    UNROLLED_FOR (j, LOWBIT_VECTORS) {
        const column_terms terms = column_terms_at(tail, j);
        UNROLLED_FOR (i, rows) {
            const vec sum = vec_load(sums + i * WIDTH + j * VEC_LANES);
            y[i][j] = quants ? scaled_sums(terms, quants[i], sum)
                             : vec_muladd(sum, terms.factor, terms.bias);
        }
    }
    if (result.residual) /* For a later panel. */
        UNROLLED_FOR (i, rows)
            __builtin_prefetch((const char *)(result.residual + i * result.stride) + 64);
    store_results(rows, columns, y, result);
}

static void epilogue(const float *tail, const lowbit_rows *x, const float *sums,
                     const lowbit_result *given)
{
    lowbit_result result = *given;
    const dynamic_quant *quants = x->quant;
    for (size_t left = x->count, rows; left; left -= rows) {
        rows = left >= EPILOGUE_ROWS && result.columns == WIDTH ? EPILOGUE_ROWS : 1;
        if (rows == 1)
            finish_rows(1, result.columns, tail, quants, sums, result);
        else
            finish_rows(EPILOGUE_ROWS, WIDTH, tail, quants, sums, result);
        sums += rows * WIDTH;
        quants = quants ? quants + rows : NULL;
        result.y += rows * result.stride;
        result.residual = result.residual ? result.residual + rows * result.stride : NULL;
    }
}

const lowbit_ukernels ISA_NAME(lowbit) = { arrange,    multiply_i8, multiply_f32,
                                           streams_i8, expand,      epilogue };
