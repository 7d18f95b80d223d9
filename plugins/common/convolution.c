#include "common/convolution.h"

#include "base/number.h"

/* Positions among the inputs, and among the weights' axes. */
static const struct conv_layout {
    plait_op op;
    bool transposed;
    int32_t x, bias;
    int first_tap_axis, out_axis, in_axis;
} layouts[] = {
    { PLAIT_OP_CONV_2D, false, 0, 2, 1, 0, 3 },
    { PLAIT_OP_DEPTHWISE_CONV_2D, false, 0, 2, 1, 3, 0 },
    { PLAIT_OP_CONV_3D, false, 0, 2, 0, 4, 3 },
    { PLAIT_OP_TRANSPOSE_CONV, true, 2, 3, 1, 0, 3 },
    { PLAIT_OP_TRANSPOSE_CONV_BIAS, true, 0, 2, 1, 0, 3 },
    { PLAIT_OP_CONV_3D_TRANSPOSE, true, 2, 3, 0, 3, 4 },
};

static const struct conv_layout *layout_of(plait_op op)
{
    const struct conv_layout *layout = layouts;
    while (layout->op != op)
        layout++;
    return layout;
}

static size_t stride_of(const plait_tensor *tensor, int axis)
{
    size_t stride = 1;
    for (int i = axis + 1; i < tensor->rank; i++)
        stride *= (size_t)tensor->dim[i];
    return stride;
}

/* `spatial` counts the node's own spatial axes from 0, and `axis` counts depth, y and x. */
static window_axis axis_of(const plait_node *node, const struct conv_layout *layout, int spatial,
                           int axis)
{
    const plait_attrs *a = node->attrs;
    const int32_t strides[] = { a->stride_d, a->stride_h, a->stride_w };
    const int32_t dilations[] = { a->dilation_d, a->dilation_h, a->dilation_w };
    const int32_t stride = strides[axis], step = MAX(dilations[axis], 1);
    const int32_t in = node->in[layout->x]->dim[1 + spatial], out = node->out[0]->dim[1 + spatial];
    const int32_t taps = node->in[1]->dim[layout->first_tap_axis + spatial];
    if (!layout->transposed)
        return window_axis_of(a->padding, in, out, taps, stride, step);
    if (node->op == PLAIT_OP_TRANSPOSE_CONV_BIAS)
        return window_axis_of(a->padding, out, in, taps, stride, step);
    /* The padding follows from the requested output, even where the input does not match it. */
    const int32_t matching = (int32_t)divide_up((size_t)out, (size_t)stride);
    window_axis result = window_axis_of(a->padding, out, matching, taps, stride, step);
    result.out = in;
    return result;
}

conv_shape conv_shape_of(const plait_node *node)
{
    const struct conv_layout *layout = layout_of(node->op);
    const plait_tensor *x = node->in[layout->x], *w = node->in[1];
    const int spatial_count = x->rank - 2;
    conv_shape shape = {
        .x = layout->x,
        .w = 1,
        .bias = layout->bias,
        .transposed = layout->transposed,
        .axis[0] = { 1, 1, 1, 1, 1, 0 },
        .batches = (size_t)x->dim[0],
        .in_channels = (size_t)x->dim[x->rank - 1],
        .out_channels = (size_t)w->dim[layout->out_axis],
        .groups = (size_t)(x->dim[x->rank - 1] / w->dim[layout->in_axis]),
        .out_stride = stride_of(w, layout->out_axis),
        .tap_stride = stride_of(w, layout->first_tap_axis + spatial_count - 1),
        .in_stride = stride_of(w, layout->in_axis),
    };
    for (int spatial = 0, axis = 3 - spatial_count; axis < 3; spatial++, axis++)
        shape.axis[axis] = axis_of(node, layout, spatial, axis);
    return shape;
}

int32_t conv_source(const conv_shape *shape, int axis, int32_t o, int32_t tap)
{
    const window_axis *a = &shape->axis[axis];
    const int64_t offset = (int64_t)tap * a->dilation - a->before;
    if (!shape->transposed) {
        const int64_t at = (int64_t)o * a->stride + offset;
        return at >= 0 && at < a->in ? (int32_t)at : -1;
    }
    const int64_t at = o - offset;
    return at >= 0 && at % a->stride == 0 && at / a->stride < a->out ? (int32_t)(at / a->stride)
                                                                     : -1;
}
