/* Where a sliding window or a resize reads, along one axis. */
#ifndef COMMON_WINDOW_H
#define COMMON_WINDOW_H

#include <plait/node.h>

/* Tap t of output o reads input o * stride + t * dilation - before, if that lies in [0, in). */
typedef struct window_axis {
    int32_t in, out, taps, stride, dilation, before;
} window_axis;

typedef struct window {
    window_axis y, x;
} window;

/* For a transposed convolution, `in` is the larger side: that operator's output. */
window_axis window_axis_of(plait_padding padding, int32_t in, int32_t out, int32_t taps,
                           int32_t stride, int32_t dilation);

/* The window of CONV_2D, DEPTHWISE_CONV_2D or a 2-D pool. */
window window_of(const plait_node *node);

/* The taps [first, end) of output `o` that fall inside the input. */
typedef struct tap_range {
    int32_t first, end;
} tap_range;
tap_range window_taps_inside(const window_axis *axis, int32_t o);

/* A resized coordinate is input[low] + (input[high] - input[low]) * weight, in float32 with a
 * fused multiply-add, first along x and then along y. Integers then go through quant_round. For
 * RESIZE_NEAREST_NEIGHBOR, low equals high. */
typedef struct resize_sample {
    int32_t low, high;
    float weight;
} resize_sample;
/* `axis` is 1 for y and 2 for x. */
resize_sample resize_sample_of(const plait_node *node, int axis, int32_t o);

#endif
