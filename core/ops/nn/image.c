/* Pools and resizes: each changes the height and width of [batch, height, width, channels]. */
#include "ops/nn/defs.h"
#include "ops/nn/layer.h"

static plait_status check_image(const plait_node *node, dtype_set types, plait_error *err)
{
    PLAIT_TRY(check_rank(node->in[0], 4, 4, err));
    PLAIT_TRY(check_type(node->in[0], types, err));
    PLAIT_TRY(check_same_type(node->out[0], node->in[0], err));
    return check_activation(node, err);
}

static window_rule pool_window(const plait_attrs *a, int axis)
{
    return axis == 1 ? (window_rule){ a->padding, a->filter_h, a->stride_h, 1 }
                     : (window_rule){ a->padding, a->filter_w, a->stride_w, 1 };
}

static plait_status infer_pool(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const plait_tensor *x = node->in[0];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_image(node, TYPES_ACTIVATION, err));
    PLAIT_TRY(check_per_tensor(x, err));
    PLAIT_TRY(check_per_tensor(y, err));
    y->rank = 0;
    PLAIT_TRY(shape_append(y, x->dim[0], err));
    for (int axis = 1; axis <= 2; axis++)
        PLAIT_TRY(shape_append_window(y, pool_window(node->attrs, axis), x->dim[axis], err));
    return shape_append(y, x->dim[3], err);
}

static plait_status infer_pool_with_argmax(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_type(call->node->in[0], DTYPE(PLAIT_F32), err));
    PLAIT_TRY(check_type(call->out[1], DTYPE(PLAIT_F32), err));
    PLAIT_TRY(infer_pool(call, err));
    shape_copy(call->out[1], call->out[0]);
    return PLAIT_OK;
}

static plait_status infer_unpool(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const plait_tensor *x = node->in[0];
    PLAIT_TRY(check_image(node, DTYPE(PLAIT_F32), err));
    PLAIT_TRY(check_same_type(node->in[1], x, err));
    PLAIT_TRY(check_same_shape(node->in[1], x, err));
    shape_copy(call->out[0], x);
    for (int axis = 1; axis <= 2; axis++) {
        const window_rule window = pool_window(node->attrs, axis);
        PLAIT_TRY(check_window(window, err));
        REQUIRE((int64_t)x->dim[axis] * window.stride <= INT32_MAX, err, "the stride is too long");
        PLAIT_TRY(shape_resize(call->out[0], axis, (int64_t)x->dim[axis] * window.taps, err));
    }
    return PLAIT_OK;
}

static plait_status infer_resize(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const plait_tensor *x = node->in[0], *size = node->in[1];
    const bool bilinear = node->op == PLAIT_OP_RESIZE_BILINEAR;
    PLAIT_TRY(check_image(node, bilinear ? TYPES_ACTIVATION : TYPES_MOVABLE, err));
    PLAIT_TRY(check_indices(size, 2, err));
    REQUIRE(!bilinear || !node->attrs->align_corners || !node->attrs->half_pixel_centers, err,
            "align_corners and half_pixel_centers cannot both be set");
    shape_copy(call->out[0], x);
    for (int axis = 1; axis <= 2; axis++) {
        const int64_t length = index_at(size, call->value[1], (size_t)axis - 1);
        REQUIRE(length > 0 && x->dim[axis] > 0, err,
                "axis %d of %s cannot be resized to %" PRId64 ": both sizes must be positive", axis,
                describe(x).text, length);
        PLAIT_TRY(shape_resize(call->out[0], axis, length, err));
    }
    return PLAIT_OK;
}

const op_def op_pool = { 1, 1, 1, 1, .infer = infer_pool };
const op_def op_max_pool_with_argmax = { 1, 1, 2, 2, .infer = infer_pool_with_argmax };
const op_def op_max_unpool = { 2, 2, 1, 1, .infer = infer_unpool };
const op_def op_resize = { 2, 2, 1, 1, .value_inputs = 1 << 1, .infer = infer_resize };
