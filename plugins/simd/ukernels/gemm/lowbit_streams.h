/* One quantised row times GEMM_STREAMS panels of 4-bit fields, which take turns after each block.
 */
#ifndef SIMD_UKERNELS_GEMM_LOWBIT_STREAMS_H
#define SIMD_UKERNELS_GEMM_LOWBIT_STREAMS_H

#include "simd/ukernels/gemm/lowbit_finish.h"

/* With enough registers, each stream has code of its own, and its sums stay in those. */
#ifdef VEC_NIBBLE_BLOCKS
enum { STREAMS_TOGETHER = GEMM_STREAMS };
#else
enum { STREAMS_TOGETHER = 1 };
#endif

#ifndef LOWBIT_JOINS_STREAMS
INLINE void add_stream_blocks(const char *const *words, const char *x, byte_tile *dots)
{
    UNROLLED_FOR (i, STREAMS_TOGETHER) {
        fetch_block(words[i] + GEMM_STREAM_PREFETCH);
        add_block(1, false, words[i], x, 0, dots[i]);
    }
}
#endif

/* For STREAMS_TOGETHER, whose words are `offset` bytes into `groups`. */
INLINE void add_next_blocks(const char *const *groups, size_t offset, const char *x,
                            byte_tile *dots)
{
    const char *words[STREAMS_TOGETHER];
    UNROLLED_FOR (i, STREAMS_TOGETHER)
        words[i] = opaque(groups[i] + offset);
    add_stream_blocks(words, x, dots);
}

#define FOR_TURNS(first) \
    for (int first = 0; first < GEMM_STREAMS; first += STREAMS_TOGETHER) // NOLINT(*-parentheses)

/* Returns the first stream's tail. */
INLINE const char *multiply_streams(lowbit_layout layout, const char *panel, size_t apart,
                                    lowbit_rows x, float *sums)
{
    const char *values = x.values, *groups[GEMM_STREAMS];
    const int32_t *terms = x.terms;
    const size_t head_bytes = lowbit_head_vectors(&layout) * VEC_BYTES;
    byte_tile dots[GEMM_STREAMS];
    vec totals[GEMM_STREAMS][LOWBIT_VECTORS] = { 0 };
    for (size_t index = 0; index < layout.groups; index++) {
        if (layout.group_blocks == 1) {
            FOR_TURNS (first) {
                UNROLLED_FOR (i, STREAMS_TOGETHER) {
                    groups[i] = opaque(panel + (first + i) * apart);
                    begin_group(1, &layout, groups[i], terms + index, dots[i]);
                }
                add_next_blocks(groups, head_bytes, values, dots);
                UNROLLED_FOR (i, STREAMS_TOGETHER)
                    end_group(1, &layout, groups[i], dots[i], &x, index,
                              (float *)totals[first + i]);
            }
        } else {
            UNROLLED_FOR (i, GEMM_STREAMS) {
                groups[i] = panel + i * apart;
                begin_group(1, &layout, groups[i], terms + index, dots[i]);
            }
            for (size_t block = 0; block < layout.group_blocks; block++)
                FOR_TURNS (first)
                    add_next_blocks(groups + first, head_bytes + block * 4 * ROW_BYTES,
                                    values + block * LOWBIT_BLOCK, dots + first);
            UNROLLED_FOR (i, GEMM_STREAMS)
                end_group(1, &layout, groups[i], dots[i], &x, index, (float *)totals[i]);
        }
        panel += lowbit_group_vectors(&layout) * VEC_BYTES;
        values += (size_t)layout.group_blocks * LOWBIT_BLOCK;
    }
    /* The tails are passed over as quickly as a block. */
    UNROLLED_FOR (i, GEMM_STREAMS)
        fetch_block(panel + i * apart + GEMM_STREAM_PREFETCH);
    UNROLLED_FOR (i, GEMM_STREAMS * LOWBIT_VECTORS)
        vec_store(sums + i * VEC_LANES, totals[i / LOWBIT_VECTORS][i % LOWBIT_VECTORS]);
    return panel;
}

/* The first stream's results begin at `column`. */
INLINE void finish_streams(const char *tail, size_t apart, size_t columns_apart,
                           dynamic_quant quant, const float *sums, lowbit_result all, size_t column)
{
    vec y[GEMM_STREAMS][LOWBIT_VECTORS];
    UNROLLED_FOR (i, GEMM_STREAMS)
        UNROLLED_FOR (j, LOWBIT_VECTORS)
            y[i][j] = scaled_sums(column_terms_at((const float *)(tail + i * apart), j), quant,
                                  vec_load(sums + i * WIDTH + j * VEC_LANES));
    all.y += column;
    all.residual = all.residual ? all.residual + column : NULL;
    all.stride = columns_apart;
    store_results(GEMM_STREAMS, WIDTH, y, all);
}

/* It is a function, so that it has every register to itself. */
__attribute__((noinline)) static const char *multiply_round(const lowbit_layout *layout,
                                                            const char *panel, size_t apart,
                                                            const lowbit_rows *x, float *sums)
{
    if (STREAMS_TOGETHER > 1 && is_plainest(layout, x))
        return multiply_streams(plainest_layout(layout), panel, apart, *x, sums);
    if (is_usual(layout))
        return multiply_streams(usual_layout(layout), panel, apart, *x, sums);
    return multiply_streams(*layout, panel, apart, *x, sums);
}

static void streams_i8(const lowbit_layout *layout, const char *panel, size_t panel_bytes,
                       size_t rounds, const lowbit_rows *x, const lowbit_result *given)
{
    const lowbit_result all = *given;
    const dynamic_quant quant = *x->quant;
    const size_t apart = rounds * panel_bytes;
    for (size_t round = 0; round < rounds; round++, panel += panel_bytes) {
        float sums[GEMM_STREAMS * WIDTH];
        const char *tail = multiply_round(layout, panel, apart, x, sums);
        finish_streams(tail, apart, rounds * WIDTH, quant, sums, all, round * WIDTH);
    }
}

#endif
