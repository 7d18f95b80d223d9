/* Every convolution. */
#include "ops/nn/defs.h"
#include "ops/nn/layer.h"

static plait_status check_channels(const plait_node *node, const conv_layout *layout,
                                   plait_error *err)
{
    const plait_tensor *x = node->in[layout->x], *w = node->in[1];
    const int32_t channels = x->dim[x->rank - 1], depth = w->dim[layout->in_axis];
    const bool depthwise = node->op == PLAIT_OP_DEPTHWISE_CONV_2D;
    const bool grouped = depthwise || node->op == PLAIT_OP_CONV_2D;
    REQUIRE(!depthwise || depth == 1, err, "%s must begin with a size of 1", describe(w).text);
    REQUIRE(channels > 0 && depth > 0 && (grouped ? channels % depth == 0 : channels == depth), err,
            "the channels of %s do not match the weights, %s", describe(x).text, describe(w).text);
    REQUIRE(w->dim[layout->out_axis] % (channels / depth) == 0, err,
            "the output channels of %s do not divide into %" PRId32 " groups", describe(w).text,
            channels / depth);
    return PLAIT_OK;
}

static plait_status check_operands(const plait_node *node, plait_error *err)
{
    const conv_layout *layout = conv_layout_of(node->op);
    const plait_tensor *x = node->in[layout->x], *w = node->in[1];
    const int rank = layout->spatial_count + 2;
    PLAIT_TRY(check_rank(x, rank, rank, err));
    PLAIT_TRY(check_rank(w, rank, rank, err));
    PLAIT_TRY(check_real(x, TYPES_ACTIVATION, err));
    PLAIT_TRY(check_weights(w, x, layout->out_axis, err));
    PLAIT_TRY(check_bias(plait_optional(node, layout->bias), x, w->dim[layout->out_axis], err));
    PLAIT_TRY(check_product_result(node, x, err));
    return check_channels(node, layout, err);
}

/* MediaPipe's rule, which under SAME padding is one short of input times stride for some sizes. */
static plait_status append_upsampled(plait_tensor *y, window_rule window, int32_t length,
                                     plait_error *err)
{
    PLAIT_TRY(check_window(window, err));
    if (length == 0)
        return shape_append(y, 0, err);
    const int32_t excess = MAX(window.taps - (length - 1) % window.stride - 1, 0);
    const int64_t whole = (int64_t)(length - 1) * window.stride + window.taps;
    return shape_append(y, whole - (window.padding == PLAIT_PAD_SAME ? excess : 0), err);
}

static plait_status infer(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const conv_layout *layout = conv_layout_of(node->op);
    const plait_tensor *x = node->in[0];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_operands(node, err));
    y->rank = 0;
    PLAIT_TRY(shape_append(y, x->dim[0], err));
    for (int spatial = 0; spatial < layout->spatial_count; spatial++) {
        const window_rule window = conv_window_rule(node, spatial);
        const int32_t length = x->dim[1 + spatial];
        PLAIT_TRY(layout->transposed ? append_upsampled(y, window, length, err)
                                     : shape_append_window(y, window, length, err));
    }
    return shape_append(y, node->in[1]->dim[layout->out_axis], err);
}

static plait_status infer_given_shape(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const conv_layout *layout = conv_layout_of(node->op);
    const plait_tensor *x = node->in[layout->x];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_operands(node, err));
    PLAIT_TRY(check_indices(node->in[0], (size_t)x->rank, err));
    PLAIT_TRY(shape_from_values(y, call, 0, err));
    REQUIRE(y->dim[0] == x->dim[0] && y->dim[y->rank - 1] == node->in[1]->dim[layout->out_axis],
            err, "%s must have the batch of %s and the output channels of %s", describe(y).text,
            describe(x).text, describe(node->in[1]).text);
    for (int spatial = 0; spatial < layout->spatial_count; spatial++)
        PLAIT_TRY(check_window(conv_window_rule(node, spatial), err));
    return PLAIT_OK;
}

/* Each weight is used once for each pixel on the smaller side. */
static double macs(const plait_node *node)
{
    const conv_layout *layout = conv_layout_of(node->op);
    const plait_tensor *side = layout->transposed ? node->in[layout->x] : node->out[0];
    return (double)elements_between(side, 0, side->rank - 1) *
           (double)plait_element_count(node->in[1]);
}

const op_def op_convolution = { 2, 3, 1, 1, .infer = infer, .macs = macs };
const op_def op_transposed_convolution = {
    3, 4, 1, 1, .value_inputs = 1, .infer = infer_given_shape, .macs = macs,
};
