/* Products with weights that stay as 4-bit or 8-bit fields, which stand for scale * (field - zero).
 *
 * A panel is LOWBIT_VECTORS vectors of columns. It holds its groups, and then LOWBIT_TAIL_COUNT
 * rows of floats. A group is a row of scales, a row of zeros if those vary, and then rows of 32-bit
 * words. A column's word holds fields that follow on in depth, from the lowest bits up. */
#ifndef SIMD_KERNELS_LOWBIT_H
#define SIMD_KERNELS_LOWBIT_H

#include "common/dynamic_range.h"
#include "common/quant.h"

enum { LOWBIT_BLOCK = 32, LOWBIT_VECTORS = 2, LOWBIT_TILE_ROWS = 4 };
/* For each column: a factor for its whole sum, the sum of its weights, and its bias. */
enum { LOWBIT_FACTOR, LOWBIT_TOTAL, LOWBIT_BIAS, LOWBIT_TAIL_COUNT };

typedef struct lowbit_layout {
    uint32_t bits, groups, group_blocks;
    uint32_t has_zeros; /* Otherwise each is half way up the fields' range. */
} lowbit_layout;

static inline size_t lowbit_blocks(const lowbit_layout *layout)
{
    return (size_t)layout->groups * layout->group_blocks;
}

/* A block has as many words as a field has bits. */
static inline size_t lowbit_group_rows(const lowbit_layout *layout)
{
    return 1 + layout->has_zeros + (size_t)layout->group_blocks * layout->bits;
}

/* Rows of the left side, each a whole number of blocks. */
typedef struct lowbit_rows {
    size_t count;
    void *values;
    float *block_sums;
    dynamic_quant *quant; /* For each row that is bytes; NULL if they are floats. */
} lowbit_rows;

typedef struct lowbit_result {
    float *y;
    const float *residual; /* Or NULL. */
    size_t stride, columns;
    float_range clamp;
} lowbit_result;

typedef struct lowbit_kernels {
    /* Rearranges int8 or float rows for `multiply`, and fills their block sums. */
    void (*arrange)(const lowbit_layout *layout, const lowbit_rows *x);
    /* Gives a panel's width of sums for each row. Bytes go only with 4-bit fields. */
    void (*multiply)(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                     float *sums);
    /* Writes a panel as the float panel of gemm.h. */
    void (*expand)(const lowbit_layout *layout, const char *panel, float *to);
    void (*finish)(const float *tail, const lowbit_rows *x, const float *sums,
                   const lowbit_result *result);
} lowbit_kernels;

#endif
