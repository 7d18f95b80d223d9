/* DEPTHWISE_CONV_2D. Being a formula, it can be the prologue of a pointwise convolution. */
#include "acl_cl/arithmetic/layer.h"
#include "acl_cl/ops/ops.h"
#include "acl_cl/ops/window.h"

static const char *validate(const plait_node *node)
{
    const window shape = window_of(node);
    const layer l = layer_of(node);
    const char *reason = window_validate(&shape);
    return reason ? reason : layer_validate(&l, (size_t)shape.y.taps * (size_t)shape.x.taps);
}

static bool has_quads(const plait_node *node)
{
    return node->in[0]->dim[3] == node->out[0]->dim[3];
}

static kw_value formula(kw_writer *kw, const plait_node *node, kw_place place)
{
    const window shape = window_of(node);
    const layer l = layer_of(node);
    const size_t in_channels = (size_t)l.x->dim[3], channels = (size_t)l.y->dim[3];
    const pixel at = pixel_of(kw, place);
    const kw_index source = kw_quotient(kw, at.channel, channels / in_channels);
    const size_t taps = (size_t)shape.y.taps * (size_t)shape.x.taps;
    const bool in_half = taps <= KW_HALF_PRODUCTS &&
                         layer_takes_halves(&l, &kw->context->features, kw->context->fp16);
    const kw_accumulator sum = kw_dot_new(kw, in_half ? KW_HALF : l.type, place.lanes, taps);

    window_tap tap = window_begin(kw, &shape, at);
    kw_axis(kw, &tap.input, source, in_channels, KW_NEVER_OUTSIDE);
    const kw_value x = in_half ? kw_sample_with(kw, kw_read_halves, l.x, tap.input, place.lanes,
                                                kw_zero(kw, KW_HALF))
                               : layer_input(kw, &l, tap.input, place.lanes, at.image);
    const kw_index weight = kw_join(kw, tap.number, channels, at.channel);
    const kw_value w = (in_half ? kw_read_halves : kw_read)(kw, l.w, weight, place.lanes);
    kw_dot_add(kw, &sum, x, layer_weight(kw, &l, w, at.channel));
    window_end(kw);
    return layer_result(kw, &l, kw_cast(kw, sum.total, l.type), at.channel, at.image);
}

const ocl_op ocl_depthwise = { OP_WINDOW,
                               validate,
                               formula,
                               has_quads,
                               .workspace = layer_workspace,
                               .prepass = layer_find_ranges,
                               .widens = layer_widens };
