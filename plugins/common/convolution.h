/* One description of every convolution: plain, depthwise or transposed, in two or three axes. */
#ifndef COMMON_CONVOLUTION_H
#define COMMON_CONVOLUTION_H

#include "common/window.h"

typedef struct conv_shape {
    int32_t x, w, bias; /* Positions among the node's inputs. The bias may be absent. */
    /* If so, each axis describes the convolution that this one undoes: `in` is the node's output,
     * and tap t of the node's input o adds to output o * stride + t * dilation - before. */
    bool transposed;
    window_axis axis[3]; /* Depth, y and x. In two dimensions the depth is 1. */
    size_t batches, in_channels, out_channels, groups;
    /* The weights' strides, by output channel, by tap in row-major order, and by input channel
     * within the group. */
    size_t out_stride, tap_stride, in_stride;
} conv_shape;

conv_shape conv_shape_of(const plait_node *node);

/* The node's input that its output `o` reads through `tap`, or -1 if there is none. */
int32_t conv_source(const conv_shape *shape, int axis, int32_t o, int32_t tap);

#endif
