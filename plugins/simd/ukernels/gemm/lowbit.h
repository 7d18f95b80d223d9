/* Products with weights that stay as 4-bit or 8-bit fields, which stand for scale * (field - zero).
 *
 * A panel is LOWBIT_VECTORS vectors of columns. It holds its groups, and then LOWBIT_TAIL_COUNT
 * rows of floats. A group is a row of scales, a row of zeros if those vary, and then rows of 32-bit
 * words. A column's word holds fields that follow on in depth, byte by byte from the lowest: with
 * 4-bit fields, first in the low halves and then in the high ones. Short scales take one vector: a
 * lane's low half is the bfloat16 for the first vector of columns, and its high half the second's.
 */
#ifndef SIMD_UKERNELS_GEMM_LOWBIT_H
#define SIMD_UKERNELS_GEMM_LOWBIT_H

#include "common/dynamic_range.h"
#include "common/quant.h"
#include "simd/ukernels/gemm/gemm.h"

enum { LOWBIT_BLOCK = 32, LOWBIT_VECTORS = 2, LOWBIT_MOST_TILE_ROWS = 8, LOWBIT_PREFETCH = 4096 };
/* For each column: a factor for its whole sum, the sum of its weights, and its bias. */
enum { LOWBIT_FACTOR, LOWBIT_TOTAL, LOWBIT_BIAS, LOWBIT_TAIL_COUNT };

typedef struct lowbit_layout {
    uint32_t bits, groups, group_blocks;
    uint32_t has_zeros; /* Otherwise each is half way up the fields' range. */
    uint32_t short_scales;
} lowbit_layout;

static inline size_t lowbit_blocks(const lowbit_layout *layout)
{
    return (size_t)layout->groups * layout->group_blocks;
}

static inline size_t lowbit_scale_vectors(const lowbit_layout *layout)
{
    return layout->short_scales ? 1 : LOWBIT_VECTORS;
}

/* The vectors before a group's words. */
static inline size_t lowbit_head_vectors(const lowbit_layout *layout)
{
    return lowbit_scale_vectors(layout) + (size_t)layout->has_zeros * LOWBIT_VECTORS;
}

/* A block has as many words as a field has bits. */
static inline size_t lowbit_group_vectors(const lowbit_layout *layout)
{
    return lowbit_head_vectors(layout) +
           (size_t)layout->group_blocks * layout->bits * LOWBIT_VECTORS;
}

/* Rows of the left side, each a whole number of blocks. There is room for whole tiles of them. */
typedef struct lowbit_rows {
    size_t count;
    void *values;
    void *terms; /* For floats, each block's sum. For bytes, what each group's sums start from. */
    dynamic_quant *quant; /* For each row that is bytes; NULL if they are floats. */
    float *group_scales;  /* If not NULL, each group of each row of bytes has a scale of its own. */
    void *room;           /* For a panel with a byte for each field, or for floats a float. */
} lowbit_rows;

typedef struct lowbit_result {
    float *y;
    const float *residual; /* Or NULL. */
    size_t stride, columns;
    float_range clamp;
} lowbit_result;

/* Gives a panel's width of sums for each row. Bytes go only with 4-bit fields. */
typedef void lowbit_product(const lowbit_layout *layout, const char *panel, const lowbit_rows *x,
                            float *sums);

/* Gives one row of bytes its results from GEMM_STREAMS runs of `rounds` whole panels each. */
typedef void lowbit_streams(const lowbit_layout *layout, const char *panels, size_t panel_bytes,
                            size_t rounds, const lowbit_rows *x, const lowbit_result *result);

typedef void lowbit_arranger(const lowbit_layout *layout, const lowbit_rows *x);

typedef struct lowbit_ukernels {
    /* Readies int8 or float rows for a product, and fills their terms. */
    lowbit_arranger *arrange;
    lowbit_product *multiply_i8, *multiply_f32;
    lowbit_streams *streams_i8;
    /* Writes a panel as the float panel of gemm.h. */
    void (*expand)(const lowbit_layout *layout, const char *panel, float *to);
    void (*epilogue)(const float *tail, const lowbit_rows *x, const float *sums,
                     const lowbit_result *result);
} lowbit_ukernels;

typedef struct lowbit_dot_ukernels {
    lowbit_product *multiply_i8;
    lowbit_streams *streams_i8;
    lowbit_arranger *rearrange; /* Follows `arrange`. */
} lowbit_dot_ukernels;

#endif
