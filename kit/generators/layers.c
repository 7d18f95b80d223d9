#include "kit/generators/layers.h"

#include <math.h>

static kit_tensor *float_weights(kit_graph *graph, kit_shape shape, double reach)
{
    const bool half = graph->weight_dtype == PLAIT_F16;
    kit_tensor *stored = kit_new_tensor(graph, KIT_CONSTANT, half ? PLAIT_F16 : PLAIT_F32, shape);
    kit_fill(graph, stored, -reach, reach);
    if (!half)
        return stored;
    return KIT_NODE_INTO(graph, PLAIT_OP_DEQUANTIZE, NULL, kit_result(graph, PLAIT_F32), stored);
}

static void scale_weights(kit_graph *graph, kit_tensor *weights, int32_t axis, double step)
{
    const bool legacy = weights->info.dtype == PLAIT_U8;
    const size_t count = legacy || kit_one_in(graph, 4) ? 1 : (size_t)weights->info.dim[axis];
    float *scales = kit_alloc(graph, count, sizeof *scales);
    int32_t *zeros = kit_alloc(graph, count, sizeof *zeros);
    for (size_t i = 0; i < count; i++)
        scales[i] = (float)(step * kit_real(graph, 0.6, 1.4));
    if (legacy)
        zeros[0] = kit_one_in(graph, 4) ? 128 : kit_between(graph, 116, 140);
    weights->info.quant = (plait_quant){ count, scales, zeros, count > 1 ? axis : 0, 0 };
}

kit_tensor *kit_weights(kit_graph *graph, kit_shape shape, int32_t axis)
{
    double terms = 1;
    for (int32_t i = 0; i < shape.rank; i++)
        terms *= i == axis ? 1 : shape.dim[i];
    const double reach = sqrt(3 / terms);
    if (kit_is_float(graph->weight_dtype))
        return float_weights(graph, shape, reach);

    kit_tensor *weights = kit_new_tensor(graph, KIT_INPUT, graph->weight_dtype, shape);
    const kit_bounds bounds = kit_bounds_of(graph->weight_dtype);
    const double low = bounds.low < 0 ? -bounds.high : 0; /* The format keeps -128 out. */
    kit_fill(graph, weights, low, bounds.high);
    scale_weights(graph, weights, axis, 2 * reach / (bounds.high - low));
    return kit_make_constant(graph, weights);
}

kit_tensor *kit_bias(kit_graph *graph, const kit_tensor *x, const kit_tensor *weights,
                     int32_t channels)
{
    if (x->info.dtype == PLAIT_F32)
        return float_weights(graph, KIT_SHAPE(channels), 0.5);
    const bool wide = x->info.dtype == PLAIT_I16 && !kit_one_in(graph, 3);
    kit_tensor *bias =
        kit_new_tensor(graph, KIT_INPUT, wide ? PLAIT_I64 : PLAIT_I32, KIT_SHAPE(channels));
    const size_t count = weights->info.quant.count;
    float *scales = kit_alloc(graph, count, sizeof *scales);
    for (size_t i = 0; i < count; i++)
        scales[i] = x->info.quant.scale[0] * weights->info.quant.scale[i];
    bias->info.quant = (plait_quant){ count, scales, kit_alloc(graph, count, 4), 0, 0 };
    return kit_make_constant(graph, kit_fill(graph, bias, -0.5, 0.5));
}

plait_attrs kit_square_window(int32_t size, int32_t stride, plait_activation activation)
{
    return (plait_attrs){ .activation = activation,
                          .stride_h = stride,
                          .stride_w = stride,
                          .dilation_h = 1,
                          .dilation_w = 1,
                          .filter_h = size,
                          .filter_w = size };
}

plait_attrs kit_any_window(kit_graph *graph)
{
    const int32_t size = KIT_PICK(graph, 1, 1, 2, 3, 3, 3, 3, 5, 7);
    const int32_t stride = KIT_PICK(graph, 1, 1, 1, 2, 2, 3);
    plait_attrs window = kit_square_window(size, stride, kit_any_clamp(graph));
    window.padding = kit_one_in(graph, 3) ? PLAIT_PAD_VALID : PLAIT_PAD_SAME;
    if (kit_one_in(graph, 4))
        window.filter_w = kit_between(graph, 1, 6);
    if (kit_one_in(graph, 5))
        window.stride_w = kit_between(graph, 1, 4);
    return window;
}

static plait_attrs fitted(plait_attrs window, const kit_tensor *x)
{
    if ((window.filter_h - 1) * window.dilation_h >= x->info.dim[1] ||
        (window.filter_w - 1) * window.dilation_w >= x->info.dim[2])
        window.padding = PLAIT_PAD_SAME;
    return window;
}

/* Alone, a layer sometimes takes a form that a backend must either decline or get right. */
static kit_tensor *add_layer(kit_graph *graph, plait_op op, plait_attrs attrs, kit_tensor *x,
                             kit_tensor *weights, kit_tensor *bias)
{
    enum { WEIGHTS_AS_INPUT, BIAS_AS_INPUT, NO_BIAS, FUSED_TANH };
    const int32_t oddity = graph->op == op && kit_rarely(graph, 8) ? kit_between(graph, 0, 3) : -1;
    kit_tensor *loosened = oddity == WEIGHTS_AS_INPUT ? weights
                           : oddity == BIAS_AS_INPUT  ? bias
                                                      : NULL;
    if (loosened && loosened->role == KIT_CONSTANT && loosened->info.dtype != PLAIT_I4) {
        loosened->role = KIT_INPUT;
        loosened->info.constant = NULL;
    }
    if (oddity == FUSED_TANH && graph->dtype == PLAIT_F32)
        attrs.activation = PLAIT_ACT_TANH;
    return KIT_NODE(graph, op, &attrs, x, weights, oddity == NO_BIAS ? NULL : bias);
}

static kit_tensor *convolve(kit_graph *graph, plait_op op, kit_tensor *x, plait_attrs window,
                            kit_shape filter)
{
    const int32_t axis = op == PLAIT_OP_CONV_2D ? 0 : 3;
    plait_attrs attrs = fitted(window, x);
    attrs.filter_h = attrs.filter_w = 0;
    kit_tensor *weights = kit_weights(graph, filter, axis);
    return add_layer(graph, op, attrs, x, weights, kit_bias(graph, x, weights, filter.dim[axis]));
}

kit_tensor *kit_grouped_conv(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t channels,
                             int32_t groups)
{
    const int32_t depth = kit_last_dim(x) / groups;
    return convolve(graph, PLAIT_OP_CONV_2D, x, window,
                    KIT_SHAPE(channels, window.filter_h, window.filter_w, depth));
}

kit_tensor *kit_conv(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t channels)
{
    return kit_grouped_conv(graph, x, window, channels, 1);
}

kit_tensor *kit_pointwise(kit_graph *graph, kit_tensor *x, int32_t channels,
                          plait_activation activation)
{
    return kit_conv(graph, x, kit_square_window(1, 1, activation), channels);
}

kit_tensor *kit_depthwise(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t multiplier)
{
    return convolve(graph, PLAIT_OP_DEPTHWISE_CONV_2D, x, window,
                    KIT_SHAPE(1, window.filter_h, window.filter_w, kit_last_dim(x) * multiplier));
}

kit_tensor *kit_pool(kit_graph *graph, plait_op op, kit_tensor *x, plait_attrs window)
{
    const plait_attrs attrs = fitted(window, x);
    return KIT_NODE(graph, op, &attrs, x);
}

kit_tensor *kit_dense(kit_graph *graph, kit_tensor *x, int32_t units, plait_attrs attrs)
{
    attrs.asymmetric_inputs =
        !kit_is_float(graph->weight_dtype) && graph->dtype == PLAIT_F32 && kit_one_in(graph, 2);
    kit_tensor *weights = kit_weights(graph, KIT_SHAPE(units, kit_last_dim(x)), 0);
    kit_tensor *bias = kit_one_in(graph, 4) ? NULL : kit_bias(graph, x, weights, units);
    return add_layer(graph, PLAIT_OP_FULLY_CONNECTED, attrs, x, weights, bias);
}

kit_tensor *kit_resize(kit_graph *graph, plait_op op, kit_tensor *x, int32_t height, int32_t width)
{
    /* The format forbids both flags at once for a bilinear resize. */
    const int32_t flags = kit_between(graph, 0, op == PLAIT_OP_RESIZE_BILINEAR ? 2 : 3);
    const plait_attrs attrs = { .align_corners = flags & 1, .half_pixel_centers = flags & 2 };
    return KIT_NODE(graph, op, &attrs, x, KIT_VECTOR(graph, height, width));
}

kit_tensor *kit_reshape(kit_graph *graph, kit_tensor *x, kit_shape shape)
{
    return KIT_NODE(graph, PLAIT_OP_RESHAPE, NULL, x, kit_vector(graph, shape.dim, shape.rank));
}

kit_tensor *kit_paddings(kit_graph *graph, int32_t rank, uint32_t axes, int32_t most)
{
    int32_t amounts[2 * PLAIT_MAX_RANK] = { 0 };
    for (int32_t i = 0; i < 2 * rank; i++)
        amounts[i] = axes >> i / 2 & 1U ? kit_between(graph, 0, most) : 0;
    return kit_integers(graph, KIT_SHAPE(rank, 2), amounts);
}

kit_tensor *kit_part(kit_graph *graph, kit_tensor *x, int32_t axis, int32_t first, int32_t length)
{
    const int32_t rank = x->info.rank, steps[PLAIT_MAX_RANK] = { 1, 1, 1, 1, 1, 1, 1, 1 };
    const bool strided = kit_one_in(graph, 2);
    kit_shape begin = { 0 }, extent = kit_shape_of(x);
    begin.dim[axis] = first;
    extent.dim[axis] = strided ? first + length : length;
    kit_tensor *from = kit_vector(graph, begin.dim, rank),
               *to = kit_vector(graph, extent.dim, rank);
    if (!strided)
        return KIT_NODE(graph, PLAIT_OP_SLICE, NULL, x, from, to);
    return KIT_NODE(graph, PLAIT_OP_STRIDED_SLICE, NULL, x, from, to,
                    kit_vector(graph, steps, rank));
}

kit_tensor *kit_spatial_mean(kit_graph *graph, kit_tensor *x)
{
    if (kit_one_in(graph, 2)) {
        const plait_attrs attrs = { .keep_dims = true };
        return KIT_NODE(graph, PLAIT_OP_MEAN, &attrs, x, KIT_VECTOR(graph, 1, 2));
    }
    const plait_attrs whole = { .padding = PLAIT_PAD_VALID,
                                .filter_h = x->info.dim[1],
                                .filter_w = x->info.dim[2] };
    return KIT_NODE(graph, PLAIT_OP_AVERAGE_POOL_2D, &whole, x);
}

kit_tensor *kit_any_activation(kit_graph *graph, kit_tensor *x)
{
    const plait_op op = (plait_op)KIT_PICK(graph, PLAIT_OP_RELU, PLAIT_OP_RELU6,
                                           PLAIT_OP_HARD_SWISH, PLAIT_OP_LOGISTIC);
    kit_tensor *y = KIT_NODE(graph, op, NULL, x);
    return op == PLAIT_OP_LOGISTIC ? kit_combine(graph, PLAIT_OP_MUL, x, y, PLAIT_ACT_NONE) : y;
}

kit_tensor *kit_combine(kit_graph *graph, plait_op op, kit_tensor *a, kit_tensor *b,
                        plait_activation activation)
{
    const plait_attrs attrs = { .activation = activation };
    const bool swapped = kit_one_in(graph, 2);
    return KIT_NODE(graph, op, &attrs, swapped ? b : a, swapped ? a : b);
}
