/* The factors of Winograd's algorithm in one dimension, from the points at which it interpolates.
 */
#ifndef SIMD_OPS_CONV_POINTS_H
#define SIMD_OPS_CONV_POINTS_H

#include "simd/ops/conv/conv.h"

typedef struct winograd_factors {
    float input[CONV_MAX_POSITIONS][CONV_MAX_POSITIONS];  /* By position, then by input. */
    float filter[CONV_MAX_POSITIONS][CONV_MAX_POSITIONS]; /* By position, then by tap. */
    float output[CONV_MAX_POSITIONS][CONV_MAX_POSITIONS]; /* By output, then by position. */
} winograd_factors;

/* For a tile of positions + 1 - taps outputs. */
winograd_factors winograd_factors_of(size_t positions, size_t taps);

#endif
