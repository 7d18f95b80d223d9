/* A convolution's weights as the B of a matrix product. */
#ifndef SIMD_OPS_CONV_FILTER_H
#define SIMD_OPS_CONV_FILTER_H

#include "simd/ops/conv/weights.h"

/* Groups with few channels merge into one block-diagonal matrix, a "pack". Where the whole layer
 * has few, the columns cover `spread` neighbouring pixels, each with the filter shifted along. */
typedef struct filter {
    matmul matmul; /* Of one pack. */
    size_t packs, spread;
    size_t in_channels, out_channels; /* Of one pack. */
    bool segment_is_tap;              /* Otherwise a segment is a whole row of taps, */
    bool segment_is_column;           /* or else all the taps of a column. */
} filter;

/* The layout that gives the fewest cycles. */
filter filter_of(const cpu_builder *builder, const conv *c);
double filter_cycles(const filter *f, const conv *c);
weight_layout filter_layout(const filter *f, const conv *c);

/* Whether a float layer multiplies inputs by zeros that are no weights of theirs. */
bool filter_has_padding(const filter *f, const conv *c);

#endif
