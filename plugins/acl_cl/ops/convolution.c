/* CONV_2D and the transposed convolutions, as a product whose left rows are gathered windows. */
#include "acl_cl/ops/ops.h"
#include "acl_cl/ops/window.h"
#include "acl_cl/product/product.h"

enum { Y = 1, X = 2 };

static size_t output_length(const conv_shape *shape, int axis)
{
    return (size_t)(shape->transposed ? shape->axis[axis].in : shape->axis[axis].out);
}

/* conv_source */
static void add_axis(kw_writer *kw, kw_sampler *at, const conv_shape *shape, int axis, kw_index o,
                     kw_index tap)
{
    const window_axis *a = &shape->axis[axis];
    const kw_index offset = kw_shift(kw_scale(tap, a->dilation), -a->before);
    if (!shape->transposed) {
        kw_axis(kw, at, kw_join(kw, o, (size_t)a->stride, offset), (size_t)a->in, KW_FILL);
        return;
    }
    kw_index source = kw_require(kw, &at->inside, kw_add(kw, o, kw_scale(offset, -1)),
                                 (size_t)a->out * (size_t)a->stride);
    (void)kw_require(kw, &at->inside, kw_split(kw, &source, (size_t)a->stride), 1);
    kw_axis(kw, at, source, (size_t)a->out, KW_NEVER_OUTSIDE);
}

static kw_sampler left_at(kw_writer *kw, const product *p, kw_index group, kw_index row, kw_index k)
{
    const conv_shape *shape = &p->conv;
    const size_t depth = shape->in_channels / shape->groups;
    const kw_index channel = kw_join(kw, group, depth, kw_split(kw, &k, depth));
    kw_sampler at = { .at = row };
    const bool same_pixels = p->taps == 1 && !shape->transposed && shape->axis[Y].stride == 1 &&
                             shape->axis[X].stride == 1;
    if (!same_pixels) {
        const kw_index tap_x = kw_split(kw, &k, (size_t)shape->axis[X].taps);
        const kw_index x = kw_split(kw, &at.at, output_length(shape, X));
        const kw_index y = kw_split(kw, &at.at, output_length(shape, Y));
        add_axis(kw, &at, shape, Y, y, k);
        add_axis(kw, &at, shape, X, x, tap_x);
    }
    kw_axis(kw, &at, channel, shape->in_channels, KW_NEVER_OUTSIDE);
    return at;
}

static kw_index right_start(kw_writer *kw, const product *p, kw_index group)
{
    (void)kw;
    return kw_scale(group, (int64_t)(p->columns * p->depth));
}

static product as_product(const plait_node *node)
{
    const conv_shape shape = conv_shape_of(node);
    const size_t taps = (size_t)shape.axis[Y].taps * (size_t)shape.axis[X].taps;
    const size_t channels = shape.in_channels / shape.groups;
    const size_t pixels = output_length(&shape, Y) * output_length(&shape, X);
    return (product){
        .layer = layer_of(node),
        .batches = shape.groups,
        .rows = shape.batches * pixels,
        .columns = shape.out_channels / shape.groups,
        .depth = taps * channels,
        .conv = shape,
        .left_at = left_at,
        .left_has_quads = channels % KW_QUAD == 0,
        .taps = taps,
        .right_start = right_start,
        .column_stride = taps * channels,
        .depth_stride = 1,
        .grouped = true,
        .shared_right = true,
        .rows_per_span = pixels,
    };
}

static const char *validate(const plait_node *node)
{
    const product p = as_product(node);
    const char *reason = window_validate(&(window){ p.conv.axis[Y], p.conv.axis[X] });
    return reason ? reason : layer_validate(&p.layer, p.depth);
}

const ocl_op ocl_convolution = { OP_PRODUCT,
                                 validate,
                                 .product = as_product,
                                 .workspace = layer_workspace,
                                 .prepass = layer_find_ranges,
                                 .low_bit_input = layer_low_bit_input,
                                 .widens = layer_widens };
