/* Operators with weights or a window. */
#include "kit/generators/layers.h"

static plait_attrs dilated_window(kit_graph *graph)
{
    plait_attrs window = kit_any_window(graph);
    if (kit_one_in(graph, 5)) {
        window.dilation_h = kit_between(graph, 1, 4);
        window.dilation_w = kit_one_in(graph, 2) ? window.dilation_h : kit_between(graph, 1, 3);
    }
    return window;
}

/* As many output channels as the reference can compute quickly. */
static int32_t affordable_channels(kit_graph *graph, kit_shape image, const plait_attrs *window)
{
    const int32_t pixels = image.dim[0] * image.dim[1] * image.dim[2];
    const int32_t each = pixels * image.dim[3] * window->filter_h * window->filter_w /
                         (window->stride_h * window->stride_w);
    const int32_t most = (graph->large ? 6000000 : 400000) / (each + 1);
    return kit_length(graph, CLAMP(most, 3, 70), CLAMP(most, 8, 96));
}

static void conv(kit_graph *graph)
{
    kit_shape image = kit_image_shape(graph);
    const plait_attrs window = dilated_window(graph);
    if (kit_one_in(graph, 6)) /* The late layers of a network: few pixels and long sums. */
        image = KIT_SHAPE(1, kit_length(graph, 3, 9), kit_length(graph, 4, 9),
                          kit_length(graph, 300, 400));
    const int32_t groups = kit_rarely(graph, 8) ? kit_between(graph, 2, 4) : 1;
    image.dim[3] = (image.dim[3] + groups - 1) / groups * groups;
    const int32_t channels = (affordable_channels(graph, image, &window) + groups - 1) / groups;
    kit_grouped_conv(graph, kit_input(graph, image), window, channels * groups, groups);
}

static void depthwise(kit_graph *graph)
{
    kit_shape image = kit_image_shape(graph);
    const int32_t multiplier = KIT_PICK(graph, 1, 1, 1, 1, 1, 2, 3, 8);
    image.dim[3] = (image.dim[3] * KIT_PICK(graph, 1, 1, 3) + multiplier - 1) / multiplier;
    kit_tensor *x = kit_input(graph, image);
    kit_depthwise(graph, x, dilated_window(graph), multiplier);
}

static void fully_connected(kit_graph *graph)
{
    const bool vector = kit_one_in(graph, 3);
    const int32_t rows = vector ? 1 : kit_length(graph, 19, 64);
    int32_t depth = vector ? kit_length(graph, 700, 2100) : kit_length(graph, 90, 300);
    depth += graph->weight_dtype == PLAIT_I4 ? depth % 2 : 0;
    const int32_t units = kit_length(graph, 70, vector ? 400 : 200);
    const plait_attrs attrs = { .activation = kit_any_clamp(graph),
                                .keep_dims = kit_one_in(graph, 2) };
    const kit_shape shape = kit_one_in(graph, 3) ? KIT_SHAPE(kit_length(graph, 3, 1), rows, depth)
                                                 : KIT_SHAPE(rows, depth);
    kit_dense(graph, kit_input(graph, shape), units, attrs);
}

static kit_shape with_matrix(kit_shape batches, int32_t rows, int32_t columns, bool transposed)
{
    batches.dim[batches.rank++] = transposed ? columns : rows;
    batches.dim[batches.rank++] = transposed ? rows : columns;
    return batches;
}

static void batch_matmul(kit_graph *graph)
{
    const plait_attrs attrs = { .adjoint_x = kit_one_in(graph, 4),
                                .adjoint_y = kit_one_in(graph, 2) };
    kit_shape batches = KIT_SHAPE(kit_length(graph, 2, 2), kit_length(graph, 3, 4));
    batches.rank = kit_between(graph, 0, 2);
    const int32_t rows = kit_length(graph, 19, 70), depth = kit_length(graph, 50, 100);
    const int32_t columns = kit_length(graph, 40, 90);
    const kit_shape left = kit_one_in(graph, 5) ? kit_narrowed(graph, batches) : batches;
    kit_shape right = kit_one_in(graph, 3) ? kit_narrowed(graph, batches) : batches;
    right = with_matrix(right, depth, columns, attrs.adjoint_y);

    kit_tensor *x = kit_input(graph, with_matrix(left, rows, depth, attrs.adjoint_x));
    kit_tensor *w =
        kit_input_of(graph, graph->which.type == KIT_DYNAMIC ? PLAIT_I8 : graph->dtype, right);
    if (graph->which.type == KIT_DYNAMIC)
        kit_set_scale(graph, kit_fill(graph, w, -1, 1), 1.0F / 512, 0);
    w = graph->which.type == KIT_DYNAMIC ? kit_make_constant(graph, w)
                                         : kit_maybe_constant(graph, w);
    KIT_NODE_INTO(graph, graph->op, &attrs,
                  kit_any_scale(graph, kit_result(graph, graph->dtype), 6 + depth / 4.0), x, w);
}

static int32_t spread(int32_t length, int32_t filter, int32_t stride, plait_padding padding)
{
    return padding == PLAIT_PAD_SAME ? length * stride : (length - 1) * stride + filter;
}

static void transpose_conv(kit_graph *graph)
{
    const kit_shape image = KIT_SHAPE(kit_length(graph, 2, 1), kit_length(graph, 7, 20),
                                      kit_length(graph, 9, 20), kit_length(graph, 20, 32));
    plait_attrs attrs = kit_any_window(graph);
    const int32_t height = MIN(attrs.filter_h, 4), width = MIN(attrs.filter_w, 4);
    const int32_t channels = kit_length(graph, 20, 24);
    attrs.filter_h = attrs.filter_w = 0;

    kit_tensor *x = kit_input(graph, image);
    kit_tensor *weights = kit_weights(graph, KIT_SHAPE(channels, height, width, image.dim[3]), 0);
    if (graph->op == PLAIT_OP_TRANSPOSE_CONV_BIAS) {
        attrs.activation = PLAIT_ACT_NONE;
        KIT_NODE(graph, graph->op, &attrs, x, weights, kit_bias(graph, x, weights, channels));
        return;
    }
    kit_tensor *shape =
        KIT_VECTOR(graph, image.dim[0], spread(image.dim[1], height, attrs.stride_h, attrs.padding),
                   spread(image.dim[2], width, attrs.stride_w, attrs.padding), channels);
    KIT_NODE(graph, graph->op, &attrs, shape, weights, x,
             kit_one_in(graph, 3) ? NULL : kit_bias(graph, x, weights, channels));
}

static void conv_3d(kit_graph *graph)
{
    const int32_t size = kit_between(graph, 1, 3), stride = kit_between(graph, 1, 2);
    const plait_attrs attrs = { .activation = kit_any_clamp(graph),
                                .stride_d = stride,
                                .stride_h = stride };
    const int32_t in = kit_length(graph, 6, 9), out = kit_length(graph, 6, 9);
    kit_tensor *x = kit_input(graph, KIT_SHAPE(1, 3, 4, 5, in));
    if (graph->op == PLAIT_OP_CONV_3D) {
        kit_tensor *weights = kit_weights(graph, KIT_SHAPE(size, size, 2, in, out), 4);
        KIT_NODE(graph, graph->op, &attrs, x, weights, kit_bias(graph, x, weights, out));
        return;
    }
    kit_tensor *weights = kit_weights(graph, KIT_SHAPE(size, size, 2, out, in), 3);
    KIT_NODE(graph, graph->op, &attrs, KIT_VECTOR(graph, 1, 3 * stride, 4 * stride, 5, out),
             weights, x, kit_bias(graph, x, weights, out));
}

static void pool(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, kit_image_shape(graph));
    plait_attrs window = kit_any_window(graph);
    if (kit_one_in(graph, 5)) {
        window.filter_h = x->info.dim[1];
        window.filter_w = x->info.dim[2];
        window.padding = PLAIT_PAD_VALID;
    }
    kit_pool(graph, graph->op, x, window);
}

static void pool_with_argmax(kit_graph *graph)
{
    const plait_attrs attrs = kit_square_window(2, 2, PLAIT_ACT_NONE);
    kit_tensor *x = kit_input(graph, kit_image_shape(graph));
    kit_add_node(graph, graph->op, &attrs, &x, 1,
                 KIT_LIST(kit_tensor *, kit_result_like(graph, x), kit_result_like(graph, x)));
}

static void unpool(kit_graph *graph)
{
    const plait_attrs attrs = kit_square_window(2, 2, PLAIT_ACT_NONE);
    const kit_shape image = kit_image_shape(graph);
    kit_tensor *places = kit_new_tensor(graph, KIT_INPUT, PLAIT_F32, image);
    for (size_t i = 0; i < plait_element_count(&places->info); i++)
        kit_store(PLAIT_F32, places->value, i, kit_between(graph, 0, 3));
    KIT_NODE(graph, graph->op, &attrs, kit_input(graph, image), places);
}

static int32_t resized(kit_graph *graph, int32_t length)
{
    return KIT_PICK(graph, length, 2 * length, 2 * length, (length + 1) / 2, 1,
                    kit_between(graph, 1, 3 * length), kit_between(graph, 1, 3 * length));
}

static void resize(kit_graph *graph)
{
    kit_shape image = kit_image_shape(graph);
    image.dim[1] = (image.dim[1] + 1) / 2;
    const int32_t height = resized(graph, image.dim[1]), width = resized(graph, image.dim[2]);
    kit_resize(graph, graph->op, kit_input(graph, image), height, width);
}

static const kit_generator generators[] = {
    KIT_OPERATOR(CONV_2D, conv, IN_WEIGHTED, IN_COMMON | IN_F16),
    KIT_OPERATOR(DEPTHWISE_CONV_2D, depthwise, IN_WEIGHTED, IN_COMMON | IN_F16),
    KIT_OPERATOR(FULLY_CONNECTED, fully_connected, IN_WEIGHTED | IN_I4, IN_COMMON | IN_F16),
    KIT_OPERATOR(BATCH_MATMUL, batch_matmul, IN_F32 | IN_DYNAMIC | IN_I8 | IN_I16, 0),
    KIT_OPERATOR(TRANSPOSE_CONV, transpose_conv, IN_WEIGHTED, 0),
    KIT_OPERATOR(TRANSPOSE_CONV_BIAS, transpose_conv, IN_F32 | IN_F16, 0),
    KIT_OPERATOR(CONV_3D, conv_3d, IN_F32, 0),
    KIT_OPERATOR(CONV_3D_TRANSPOSE, conv_3d, IN_F32, 0),
    KIT_OPERATOR(AVERAGE_POOL_2D, pool, IN_REALS, IN_COMMON),
    KIT_OPERATOR(MAX_POOL_2D, pool, IN_REALS, IN_COMMON),
    KIT_OPERATOR(L2_POOL_2D, pool, IN_F32, 0),
    KIT_OPERATOR(MAX_POOL_WITH_ARGMAX, pool_with_argmax, IN_F32, 0),
    KIT_OPERATOR(MAX_UNPOOL, unpool, IN_F32, 0),
    KIT_OPERATOR(RESIZE_BILINEAR, resize, IN_REALS, IN_COMMON),
    KIT_OPERATOR(RESIZE_NEAREST_NEIGHBOR, resize, IN_REALS, IN_COMMON),
};
const kit_family kit_convolutions = { generators, COUNT_OF(generators) };
