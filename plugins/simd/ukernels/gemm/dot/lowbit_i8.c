#include "simd/ukernels/gemm/lowbit_streams.h"

static void rearrange(const lowbit_layout *layout, const lowbit_rows *x)
{
    const int32_t bias = ((ivec)vec_splat(sum_bias(layout)))[0];
    const size_t count = bias ? x->count * layout->groups : 0;
    int32_t *terms = x->terms;
    for (size_t i = 0; i < count; i++)
        terms[i] += bias;
#ifdef LOWBIT_PAIRS_ROWS
    const size_t stride = lowbit_blocks(layout) * LOWBIT_BLOCK;
    for (size_t row = 0; begins_tile(x, row / TILE_ROWS * TILE_ROWS); row += 2)
        pair_rows((char *)x->values + row * stride, (char *)x->values + (row + 1) * stride, stride);
#endif
}

const lowbit_dot_ukernels ISA_NAME(lowbit_dot) = { multiply_i8, streams_i8, rearrange };
