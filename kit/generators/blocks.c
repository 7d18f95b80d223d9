/* The blocks of convolutional networks, which backends fuse and run band by band. */
#include "kit/generators/layers.h"

enum { SPATIAL_AXES = 0x6, CHANNEL_AXIS = 0x8 };

static kit_tensor *feature_map(kit_graph *graph)
{
    return kit_input(graph, KIT_SHAPE(graph->large ? 1 : KIT_PICK(graph, 1, 1, 1, 2),
                                      1 + kit_length(graph, 12, 60), 1 + kit_length(graph, 17, 60),
                                      kit_length(graph, 20, 16)));
}

static int32_t any_width(kit_graph *graph)
{
    return kit_length(graph, 36, 24);
}

static plait_attrs usual_window(kit_graph *graph, int32_t stride)
{
    const int32_t size = KIT_PICK(graph, 3, 3, 3, 5);
    return kit_square_window(size, stride, kit_any_clamp(graph));
}

static kit_tensor *conv_3x3(kit_graph *graph, kit_tensor *x, int32_t channels)
{
    return kit_conv(graph, x, kit_square_window(3, 1, kit_any_clamp(graph)), channels);
}

static kit_tensor *any_pointwise(kit_graph *graph, kit_tensor *x)
{
    const int32_t channels = any_width(graph);
    return kit_pointwise(graph, x, channels, kit_any_clamp(graph));
}

static kit_tensor *any_pool(kit_graph *graph, kit_tensor *x, plait_attrs window)
{
    return kit_pool(graph, kit_one_in(graph, 3) ? PLAIT_OP_AVERAGE_POOL_2D : PLAIT_OP_MAX_POOL_2D,
                    x, window);
}

/* Zeros from a PAD count in a pool, unlike those of the pool's own padding. */
static void pad_then_window(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    const uint32_t axes = SPATIAL_AXES | (kit_one_in(graph, 6) ? CHANNEL_AXIS : 0);
    x = KIT_NODE(graph, PLAIT_OP_PAD, NULL, x, kit_paddings(graph, 4, axes, 3));
    plait_attrs window = usual_window(graph, kit_between(graph, 1, 2));
    window.padding = kit_one_in(graph, 5) ? PLAIT_PAD_SAME : PLAIT_PAD_VALID;
    if (kit_one_in(graph, 4))
        any_pool(graph, x, window);
    else if (kit_one_in(graph, 2))
        kit_depthwise(graph, x, window, 1);
    else
        kit_conv(graph, x, window, kit_length(graph, 36, 12));
}

/* A ReLU6 of the layer's own, or an activation that follows it. */
static kit_tensor *activated(kit_graph *graph, kit_tensor *x, plait_activation own)
{
    return own == PLAIT_ACT_NONE ? kit_any_activation(graph, x) : x;
}

static kit_tensor *expand_and_filter(kit_graph *graph, kit_tensor *x, int32_t stride)
{
    const plait_activation own = kit_one_in(graph, 3) ? PLAIT_ACT_NONE : PLAIT_ACT_RELU6;
    x = kit_pointwise(graph, x, kit_last_dim(x) * KIT_PICK(graph, 2, 4, 6), own);
    x = activated(graph, x, own);
    plait_attrs window = usual_window(graph, stride);
    window.activation = own;
    if (stride == 1 && kit_one_in(graph, 5))
        window.dilation_h = window.dilation_w = 2;
    if (stride == 2 && kit_one_in(graph, 2)) {
        x = KIT_NODE(graph, PLAIT_OP_PAD, NULL, x, kit_paddings(graph, 4, SPATIAL_AXES, 2));
        window.padding = PLAIT_PAD_VALID;
    }
    return activated(graph, kit_depthwise(graph, x, window, 1), own);
}

static kit_tensor *project(kit_graph *graph, kit_tensor *wide, kit_tensor *block_input)
{
    if (wide->info.dim[1] != block_input->info.dim[1] ||
        wide->info.dim[2] != block_input->info.dim[2])
        return kit_pointwise(graph, wide, any_width(graph), PLAIT_ACT_NONE);
    kit_tensor *y = kit_pointwise(graph, wide, kit_last_dim(block_input), PLAIT_ACT_NONE);
    return kit_combine(graph, PLAIT_OP_ADD, block_input, y, PLAIT_ACT_NONE);
}

static void inverted_residual(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    for (int32_t blocks = graph->large ? 1 : kit_between(graph, 1, 2); blocks > 0; blocks--)
        x = project(graph, expand_and_filter(graph, x, KIT_PICK(graph, 1, 1, 2)), x);
}

static void squeeze_and_excite(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    kit_tensor *wide = expand_and_filter(graph, x, KIT_PICK(graph, 1, 2));
    const int32_t channels = kit_last_dim(wide);
    kit_tensor *gate =
        kit_pointwise(graph, kit_spatial_mean(graph, wide), channels / 4 + 1, PLAIT_ACT_RELU);
    gate = kit_pointwise(graph, gate, channels, PLAIT_ACT_NONE);
    if (kit_one_in(graph, 2)) {
        gate = KIT_NODE(graph, PLAIT_OP_LOGISTIC, NULL, gate);
    } else {
        gate = kit_combine(graph, PLAIT_OP_ADD, gate, kit_number(graph, 3), PLAIT_ACT_RELU6);
        gate = kit_combine(graph, PLAIT_OP_MUL, gate, kit_number(graph, 1.0 / 6), PLAIT_ACT_NONE);
    }
    project(graph, kit_combine(graph, PLAIT_OP_MUL, wide, gate, PLAIT_ACT_NONE), x);
}

/* A photo's few channels, then depthwise and pointwise layers in turn. */
static void separable_stack(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(1, kit_length(graph, 25, 130),
                                               kit_length(graph, 35, 130), KIT_PICK(graph, 1, 3)));
    const plait_attrs stem = kit_square_window(3, 2, kit_any_clamp(graph));
    x = kit_conv(graph, x, stem, any_width(graph));
    for (int32_t pairs = kit_between(graph, 1, 3); pairs > 0; pairs--) {
        x = kit_depthwise(graph, x, usual_window(graph, kit_between(graph, 1, 2)), 1);
        x = any_pointwise(graph, x);
    }
}

static void conv_then_pool(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    x = conv_3x3(graph, x, any_width(graph));
    plait_attrs window = kit_square_window(kit_between(graph, 2, 3), 2, PLAIT_ACT_NONE);
    window.padding = kit_one_in(graph, 2) ? PLAIT_PAD_VALID : PLAIT_PAD_SAME;
    x = any_pool(graph, x, window);
    if (kit_one_in(graph, 2))
        any_pointwise(graph, x);
}

static void residual(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    kit_tensor *shortcut = kit_one_in(graph, 2) ? any_pointwise(graph, x) : x;
    kit_tensor *y = kit_one_in(graph, 2) ? any_pointwise(graph, x) : x;
    y = conv_3x3(graph, y, kit_last_dim(shortcut));
    const plait_op op = kit_one_in(graph, 5) ? PLAIT_OP_SUB : PLAIT_OP_ADD;
    y = kit_combine(graph, op, shortcut, y, kit_any_clamp(graph));
    if (kit_one_in(graph, 2))
        kit_any_activation(graph, y);
}

/* The shortcut is pooled, and padded with further channels. */
static void widening_residual(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph), *shortcut = x;
    const int32_t stride = kit_between(graph, 1, 2), added = kit_between(graph, 1, 12);
    kit_tensor *y = kit_depthwise(graph, x, kit_square_window(3, stride, PLAIT_ACT_NONE), 1);
    y = kit_pointwise(graph, y, kit_last_dim(x) + added, PLAIT_ACT_NONE);
    if (stride == 2)
        shortcut = any_pool(graph, x, kit_square_window(2, 2, PLAIT_ACT_NONE));
    const int32_t amounts[8] = { [7] = added };
    shortcut = KIT_NODE(graph, PLAIT_OP_PAD, NULL, shortcut,
                        kit_integers(graph, KIT_SHAPE(4, 2), amounts));
    y = kit_combine(graph, PLAIT_OP_ADD, shortcut, y, PLAIT_ACT_NONE);
    if (kit_rarely(graph, 3))
        KIT_NODE(graph, PLAIT_OP_PRELU, NULL, y,
                 kit_constant(graph, KIT_SHAPE(1, 1, kit_last_dim(y)), -0.5, 1));
    else
        KIT_NODE(graph, PLAIT_OP_RELU, NULL, y);
}

static void joined_branches(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    const plait_attrs join = { .axis = KIT_PICK(graph, 3, 3, 3, 1, 2) };
    const int32_t channels = join.axis == 3 ? any_width(graph) : kit_last_dim(x);
    graph->shared_scale = x;
    kit_tensor *a = kit_pointwise(graph, x, channels, kit_any_clamp(graph));
    kit_tensor *b = kit_depthwise(graph, x, usual_window(graph, 1), 1);
    graph->shared_scale = NULL;
    kit_tensor *y =
        KIT_NODE(graph, PLAIT_OP_CONCATENATION, &join, a, kit_one_in(graph, 3) ? a : x, b);
    if (!kit_one_in(graph, 3))
        any_pointwise(graph, y);
}

/* Half of the channels pass a layer by. */
static void sliced_branches(kit_graph *graph)
{
    const int32_t half = any_width(graph);
    kit_tensor *x = kit_pointwise(graph, feature_map(graph), 2 * half, PLAIT_ACT_RELU), *parts[2];
    const bool splits = kit_one_in(graph, 3);
    for (int32_t i = 0; i < 2; i++)
        parts[i] = splits ? kit_result_like(graph, x) : kit_part(graph, x, 3, i * half, half);
    if (splits)
        kit_add_node(graph, PLAIT_OP_SPLIT, NULL, KIT_LIST(kit_tensor *, kit_integer(graph, 3), x),
                     parts, 2);
    graph->shared_scale = x;
    kit_tensor *y = kit_depthwise(graph, parts[1], usual_window(graph, 1), 1);
    const plait_attrs join = { .axis = -1 };
    y = KIT_NODE(graph, PLAIT_OP_CONCATENATION, &join, y, parts[0]);
    kit_part(graph, y, kit_between(graph, 1, 3), 1, 1);
}

/* Heads at two scales, flattened and joined. */
static void detection_heads(kit_graph *graph)
{
    kit_tensor *fine = feature_map(graph);
    kit_tensor *coarse = kit_depthwise(graph, fine, usual_window(graph, 2), 1), *heads[2];
    const int32_t values = kit_between(graph, 1, 7);
    graph->shared_scale = fine;
    for (int32_t i = 0; i < 2; i++) {
        heads[i] = kit_pointwise(graph, i ? coarse : fine, values * (2 + i), PLAIT_ACT_NONE);
        heads[i] = kit_reshape(graph, heads[i], KIT_SHAPE(fine->info.dim[0], -1, values));
    }
    const plait_attrs join = { .axis = 1 };
    KIT_NODE(graph, PLAIT_OP_LOGISTIC, NULL,
             KIT_NODE(graph, PLAIT_OP_CONCATENATION, &join, heads[0], heads[1]));
}

static void upsample_and_merge(kit_graph *graph)
{
    kit_tensor *x = feature_map(graph);
    const plait_op op =
        kit_one_in(graph, 2) ? PLAIT_OP_RESIZE_BILINEAR : PLAIT_OP_RESIZE_NEAREST_NEIGHBOR;
    kit_tensor *y = kit_depthwise(graph, x, usual_window(graph, 2), 1);
    y = kit_resize(graph, op, y, x->info.dim[1], x->info.dim[2]);
    any_pointwise(graph, kit_combine(graph, PLAIT_OP_ADD, x, y, kit_any_clamp(graph)));
}

/* Float at both edges, whatever lies between. */
static void classifier(kit_graph *graph)
{
    const bool quantised = kit_has_scales(graph->dtype);
    kit_tensor *x = kit_input_of(graph, PLAIT_F32, kit_image_shape(graph));
    if (quantised)
        x = KIT_NODE(graph, PLAIT_OP_QUANTIZE, NULL, x);
    x = kit_spatial_mean(graph, any_pointwise(graph, x));
    x = kit_reshape(graph, x, KIT_SHAPE(-1, kit_last_dim(x)));
    x = kit_dense(graph, x, kit_length(graph, 12, 200), (plait_attrs){ 0 });
    x = KIT_NODE(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, x);
    if (quantised)
        KIT_NODE_INTO(graph, PLAIT_OP_DEQUANTIZE, NULL, kit_result(graph, PLAIT_F32), x);
}

/* One pixel from a whole window, and then layers of one row, as a streaming model has them. */
static void one_pixel(kit_graph *graph)
{
    plait_attrs window = kit_square_window(kit_between(graph, 1, 5), 1, kit_any_clamp(graph));
    window.filter_w = kit_between(graph, 1, 2);
    window.padding = PLAIT_PAD_VALID;
    kit_tensor *x = kit_input(
        graph, KIT_SHAPE(1, window.filter_h, window.filter_w, kit_length(graph, 40, 100)));
    x = kit_conv(graph, x, window, 60 + kit_length(graph, 150, 500));
    kit_tensor *y = kit_pointwise(graph, x, kit_last_dim(x), PLAIT_ACT_NONE);
    y = kit_combine(graph, PLAIT_OP_ADD, x, y, kit_any_clamp(graph));
    kit_pointwise(graph, y, kit_length(graph, 20, 150), kit_any_clamp(graph));
}

/* As exports from frameworks that put channels first have it. */
static void channels_first(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(1, kit_length(graph, 12, 12),
                                               kit_length(graph, 9, 40), kit_length(graph, 9, 40)));
    for (int32_t layer = 0; layer < 2; layer++) {
        x = KIT_NODE(graph, PLAIT_OP_TRANSPOSE, NULL, x, KIT_VECTOR(graph, 0, 2, 3, 1));
        x = conv_3x3(graph, x, any_width(graph));
        x = KIT_NODE(graph, PLAIT_OP_TRANSPOSE, NULL, x, KIT_VECTOR(graph, 0, 3, 1, 2));
        kit_tensor *gain = kit_constant(graph, KIT_SHAPE(x->info.dim[1], 1, 1), 0.5, 1.5);
        x = kit_combine(graph, PLAIT_OP_MUL, x, gain, kit_any_clamp(graph));
    }
}

static const kit_generator generators[] = {
    KIT_CHAIN(pad_then_window, IN_REALS, IN_COMMON),
    KIT_CHAIN(inverted_residual, IN_WEIGHTED, IN_COMMON | IN_F16),
    KIT_CHAIN(squeeze_and_excite, IN_REALS, IN_COMMON),
    KIT_CHAIN(separable_stack, IN_WEIGHTED, IN_COMMON | IN_F16),
    KIT_CHAIN(conv_then_pool, IN_REALS, IN_COMMON),
    KIT_CHAIN(residual, IN_REALS | IN_DYNAMIC, IN_COMMON),
    KIT_CHAIN(widening_residual, IN_REALS, IN_COMMON),
    KIT_CHAIN(joined_branches, IN_REALS, IN_COMMON),
    KIT_CHAIN(sliced_branches, IN_COMMON, 0),
    KIT_CHAIN(detection_heads, IN_COMMON, IN_COMMON),
    KIT_CHAIN(upsample_and_merge, IN_COMMON, IN_COMMON),
    KIT_CHAIN(classifier, IN_REALS, IN_COMMON),
    KIT_CHAIN(one_pixel, IN_WEIGHTED, IN_COMMON),
    KIT_CHAIN(channels_first, IN_F32 | IN_I8, 0),
};
const kit_family kit_blocks = { generators, COUNT_OF(generators) };
