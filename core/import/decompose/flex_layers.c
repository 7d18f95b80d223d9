/* Flex operators on images and volumes. */
#include "import/decompose/site.h"

#include <math.h>

enum { X, WEIGHTS };
enum { IMAGE_RANK = 4, VOLUME_RANK = 5 };

/* A convolution's or a pool's attributes, put in the order that has the channels last. */
typedef struct layer {
    int32_t rank;
    bool channels_first;
    int32_t taps[VOLUME_RANK];
    plait_attrs attrs;
} layer;

static bool has_channels_first(const site *at)
{
    return attribute_is(at, "data_format", "NCHW") || attribute_is(at, "data_format", "NCDHW");
}

/* Where the file has the axis that is `axis` with the channels last. */
static int32_t stored_axis(const layer *self, int32_t axis)
{
    if (!self->channels_first || !axis)
        return axis;
    return axis == self->rank - 1 ? 1 : axis + 1;
}

static void read_steps(site *at, const layer *self, const char *key, int32_t *steps)
{
    const ir_list stored = attribute_integers(at, key);
    bool valid = !stored.count || stored.count == self->rank;
    for (int32_t axis = 0; axis < self->rank; axis++) {
        steps[axis] = stored.count == self->rank ? stored.at[stored_axis(self, axis)] : 1;
        valid &= axis && axis < self->rank - 1 ? steps[axis] >= 1 : steps[axis] == 1;
    }
    if (!valid)
        UNSUPPORTED(&at->emitter, "its %s must be 1 for the batch and the channels, and positive",
                    key);
}

static layer layer_of(site *at, int32_t rank, const char *taps_key, const char *dilations_key)
{
    layer self = { rank, has_channels_first(at) };
    int32_t strides[VOLUME_RANK], dilations[VOLUME_RANK];
    read_steps(at, &self, taps_key, self.taps);
    read_steps(at, &self, "strides", strides);
    read_steps(at, &self, dilations_key, dilations);
    const int32_t depth = rank - 4, height = rank - 3, width = rank - 2;
    self.attrs = (plait_attrs){
        .padding = attribute_is(at, "padding", "SAME") ? PLAIT_PAD_SAME : PLAIT_PAD_VALID,
        .stride_d = strides[depth],
        .stride_h = strides[height],
        .stride_w = strides[width],
        .dilation_d = dilations[depth],
        .dilation_h = dilations[height],
        .dilation_w = dilations[width],
    };
    return self;
}

static int32_t stored_order(emitter *e, const layer *self)
{
    int32_t order[VOLUME_RANK];
    for (int32_t axis = 0; axis < self->rank; axis++)
        order[axis] = stored_axis(self, axis);
    return emit_vector(e, (ir_list){ self->rank, order });
}

/* The input with its channels last, and any explicit padding. */
static int32_t layer_input(site *at, const layer *self, int32_t x, double background)
{
    emitter *e = &at->emitter;
    if (attribute_is(at, "padding", "EXPLICIT")) {
        const int32_t amounts = emit_vector(e, attribute_integers(at, "explicit_paddings"));
        x = EMIT(e, PADV2, x, amounts, emit_scalar(e, emit_dtype(e, x), background));
    }
    return self->channels_first ? EMIT(e, TRANSPOSE, x, stored_order(e, self)) : x;
}

static int32_t layer_output(emitter *e, const layer *self, int32_t y)
{
    int32_t order[VOLUME_RANK];
    for (int32_t axis = 0; axis < self->rank; axis++)
        order[stored_axis(self, axis)] = axis;
    return emit_transpose(e, y, (ir_list){ self->rank, order });
}

/* TensorFlow's weights are [.., inputs, outputs], or for a depthwise layer [.., inputs, copies]. */
static int32_t convolution(emitter *e, site *at)
{
    const layer self =
        layer_of(at, at->op == PLAIT_OP_CONV_3D ? VOLUME_RANK : IMAGE_RANK, "ksize", "dilations");
    int32_t weights = WEIGHTS;
    if (at->op == PLAIT_OP_CONV_2D)
        weights = emit_transpose(e, WEIGHTS, LIST(3, 0, 1, 2));
    if (at->op == PLAIT_OP_DEPTHWISE_CONV_2D)
        weights =
            RESHAPE_TO(e, WEIGHTS, VECTOR(e, 1), emit_sizes_before(e, WEIGHTS, 2), VECTOR(e, -1));
    const int32_t x = layer_input(at, &self, X, 0);
    return layer_output(e, &self, emit_op(e, at->op, &self.attrs, LIST(x, weights)));
}

/* Keras's transposed layers are written as the gradients of plain ones. */
static int32_t transposed_convolution(emitter *e, site *at)
{
    enum { RESULT_SHAPE, DATA = 2 };
    const bool is_flat = at->op == PLAIT_OP_TRANSPOSE_CONV;
    const layer self = layer_of(at, is_flat ? IMAGE_RANK : VOLUME_RANK, "ksize", "dilations");
    if (attribute_is(at, "padding", "EXPLICIT") ||
        (is_flat && (self.attrs.dilation_h > 1 || self.attrs.dilation_w > 1)))
        return UNSUPPORTED(e, "plait runs it with SAME or VALID padding and no dilation; pad or "
                              "dilate in steps of their own");
    const int32_t shape = EMIT(e, GATHER, RESULT_SHAPE, stored_order(e, &self));
    const int32_t weights = is_flat ? emit_transpose(e, WEIGHTS, LIST(2, 0, 1, 3)) : WEIGHTS;
    const int32_t x = layer_input(at, &self, DATA, 0);
    return layer_output(e, &self, emit_op(e, at->op, &self.attrs, LIST(shape, weights, x)));
}

static int32_t pool_images(emitter *e, plait_op op, const layer *self, int32_t x)
{
    plait_attrs attrs = self->attrs;
    attrs.filter_h = self->taps[self->rank - 3];
    attrs.filter_w = self->taps[self->rank - 2];
    return emit_op(e, op, &attrs, LIST(x));
}

static int32_t pool_2d(emitter *e, site *at)
{
    const layer self = layer_of(at, IMAGE_RANK, "ksize", "dilations");
    return layer_output(e, &self,
                        pool_images(e, at->op, &self, layer_input(at, &self, X, -INFINITY)));
}

/* Each slice is pooled as an image, and then the depth as the height of another. */
static int32_t pool_3d(emitter *e, site *at)
{
    const layer self = layer_of(at, VOLUME_RANK, "ksize", "dilations");
    const int32_t x = layer_input(at, &self, X, -INFINITY);
    const int32_t slices =
        pool_images(e, at->op, &self, RESHAPE_TO(e, x, VECTOR(e, -1), emit_sizes_from(e, x, 2)));
    int32_t y =
        RESHAPE_TO(e, slices, emit_sizes_before(e, x, 2), VECTOR(e, -1), emit_size(e, x, -1));
    const plait_attrs deep = { .padding = self.attrs.padding,
                               .filter_h = self.taps[1],
                               .filter_w = 1,
                               .stride_h = self.attrs.stride_d };
    if (deep.filter_h > 1 || deep.stride_h > 1)
        y = emit_op(e, at->op, &deep, LIST(y));
    return layer_output(
        e, &self, RESHAPE_TO(e, y, emit_sizes_before(e, y, 2), emit_sizes_from(e, slices, 1)));
}

/* A vector with a value for each channel, shaped to broadcast against x. */
static int32_t per_channel(site *at, int32_t values)
{
    emitter *e = &at->emitter;
    if (!has_channels_first(at))
        return values;
    const int32_t ones = EMIT_BY(e, MINIMUM, emit_sizes_from(e, X, 2), 1);
    return RESHAPE_TO(e, values, VECTOR(e, -1), ones);
}

static int32_t add_bias(emitter *e, site *at)
{
    enum { BIAS = 1 };
    return emit_arithmetic(e, PLAIT_OP_ADD, NULL, LIST(X, per_channel(at, BIAS)));
}

/* In training it normalises by the batch's own statistics. The further results serve only that. */
static int32_t batch_norm(emitter *e, site *at)
{
    enum { SCALE = 1, OFFSET, MEAN, VARIANCE };
    const int32_t x = emit_cast(e, X, PLAIT_F32);
    int32_t mean = MEAN, variance = VARIANCE, unbiased = VARIANCE;
    if (attribute_number(at, "is_training", 1) != 0) {
        if (attribute_number(at, "exponential_avg_factor", 1) != 1)
            return UNSUPPORTED(e, "it updates moving averages; export with training=False");
        const int32_t all = EMIT(e, REDUCE_PROD, emit_shape(e, X), VECTOR(e, 0));
        const int32_t count = emit_cast(e, EMIT(e, DIV, all, emit_shape(e, SCALE)), PLAIT_F32);
        const int32_t axes =
            has_channels_first(at) ? VECTOR(e, 0, 2, -2, -1) : VECTOR(e, 0, 1, -3, -2);
        mean = EMIT(e, MEAN, x, axes);
        variance = EMIT(e, MEAN, EMIT(e, SQUARED_DIFFERENCE, x, per_channel(at, mean)), axes);
        unbiased = EMIT(e, DIV, EMIT(e, MUL, variance, count),
                        EMIT_BY(e, MAXIMUM, EMIT_BY(e, SUB, count, 1), 1));
    }
    const double epsilon = attribute_number(at, "epsilon", 1e-4);
    const int32_t factor = EMIT(e, MUL, SCALE, EMIT(e, RSQRT, EMIT_BY(e, ADD, variance, epsilon)));
    const int32_t statistics[] = { NO_TENSOR, mean, unbiased, mean, variance, mean };
    for (int32_t i = 1; i < MIN(at->node->out.count, (int32_t)COUNT_OF(statistics)); i++)
        at->out[i] = RESHAPE_TO(e, statistics[i], VECTOR(e, -1));
    const int32_t centred = EMIT(e, SUB, x, per_channel(at, mean));
    return EMIT(e, ADD, EMIT(e, MUL, centred, per_channel(at, factor)), per_channel(at, OFFSET));
}

static double reach_of(int32_t taps, int32_t dilation)
{
    return ((double)taps - 1) * dilation + 1;
}

int32_t window_positions(emitter *e, int32_t size, int32_t taps, int32_t stride, int32_t dilation)
{
    const int32_t room = EMIT_BY(e, SUB, size, reach_of(taps, dilation) - stride);
    const int32_t count = EMIT_BY(e, DIV, EMIT_BY(e, MAXIMUM, room, 0), stride);
    const int32_t starts = EMIT_BY(e, MUL, emit_count_to(e, count), stride);
    return EMIT(e, ADD, RESHAPE_TO(e, starts, VECTOR(e, -1, 1)),
                EMIT_BY(e, MUL, emit_count_to(e, VECTOR(e, taps)), dilation));
}

/* What SAME padding adds to an axis, on both sides together. */
static int32_t same_padding(emitter *e, int32_t size, int32_t taps, int32_t stride,
                            int32_t dilation)
{
    const int32_t from_last_start = EMIT_BY(e, FLOOR_MOD, EMIT_BY(e, SUB, size, 1), stride);
    const int32_t lacking = EMIT_BY(e, SUB, from_last_start, reach_of(taps, dilation) - 1);
    return EMIT(e, RELU, EMIT(e, NEG, lacking));
}

static int32_t patches(emitter *e, site *at)
{
    const layer self = layer_of(at, IMAGE_RANK, "ksizes", "rates");
    const plait_attrs *a = &self.attrs;
    int32_t x = X;
    if (a->padding == PLAIT_PAD_SAME) {
        const int32_t added =
            EMIT(e, CONCATENATION, VECTOR(e, 0),
                 same_padding(e, emit_size(e, X, 1), self.taps[1], a->stride_h, a->dilation_h),
                 same_padding(e, emit_size(e, X, 2), self.taps[2], a->stride_w, a->dilation_w),
                 VECTOR(e, 0));
        const int32_t before = EMIT_BY(e, DIV, added, 2);
        x = EMIT(e, PAD, X, emit_pad_amounts(e, before, EMIT(e, SUB, added, before)));
    }
    const int32_t rows =
        window_positions(e, emit_size(e, x, 1), self.taps[1], a->stride_h, a->dilation_h);
    const int32_t columns =
        window_positions(e, emit_size(e, x, 2), self.taps[2], a->stride_w, a->dilation_w);
    x = EMIT_WITH(e, GATHER, WITH(.axis = 3), EMIT_WITH(e, GATHER, WITH(.axis = 1), x, rows),
                  columns);
    x = emit_transpose(e, x, LIST(0, 1, 3, 2, 4, 5));
    return RESHAPE_TO(e, x, emit_sizes_before(e, x, 3), VECTOR(e, -1));
}

const rule flex_layer_rules[] = {
    RULE("Conv2D", convolution, 2, CONV_2D),
    RULE("Conv3D", convolution, 2, CONV_3D),
    RULE("DepthwiseConv2dNative", convolution, 2, DEPTHWISE_CONV_2D),
    RULE("Conv2DBackpropInput", transposed_convolution, 3, TRANSPOSE_CONV),
    RULE("Conv3DBackpropInputV2", transposed_convolution, 3, CONV_3D_TRANSPOSE),
    RULE("MaxPool", pool_2d, 1, MAX_POOL_2D),
    RULE("AvgPool", pool_2d, 1, AVERAGE_POOL_2D),
    RULE("MaxPool3D", pool_3d, 1, MAX_POOL_2D),
    RULE("AvgPool3D", pool_3d, 1, AVERAGE_POOL_2D),
    { "BiasAdd", add_bias, 2 },
    { "FusedBatchNorm", batch_norm, 5 },
    { "FusedBatchNormV2", batch_norm, 5 },
    { "FusedBatchNormV3", batch_norm, 5 },
    { "ExtractImagePatches", patches, 1 },
    { "CropAndResize", crop_and_resize, 4 },
    { NULL },
};
