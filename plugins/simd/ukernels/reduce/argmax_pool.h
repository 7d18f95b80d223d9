/* The pool that remembers where each maximum lay, and the one that puts it back. */
#ifndef SIMD_UKERNELS_REDUCE_ARGMAX_POOL_H
#define SIMD_UKERNELS_REDUCE_ARGMAX_POOL_H

#include "common/quant.h"
#include "simd/types.h"

/* One pixel of a window, and the index that stands for its place there. */
typedef struct window_tap {
    const float *values;
    float index;
} window_tap;

/* For each channel of one window: the greatest number, clamped, and its first tap's index. */
typedef struct argmax_job {
    float *greatest, *indices;
    const window_tap *taps;
    size_t tap_count, channels;
    float no_index; /* For a channel with no number above minus infinity. */
    float_range clamp;
} argmax_job;

/* One row of output, in which each pixel of `values` becomes `width` pixels. A value goes to the
 * one whose tap, counted from `first_tap`, is the whole part of its index. The rest are 0. */
typedef struct unpool_job {
    float *to;
    const float *values, *indices;
    size_t pixels, channels, width;
    float first_tap, tap_count;
} unpool_job;

typedef struct argmax_pool_ukernels {
    void (*pool)(const argmax_job *job);
    bool (*unpool)(const unpool_job *job); /* False if an index is outside [0, tap_count). */
} argmax_pool_ukernels;

#endif
