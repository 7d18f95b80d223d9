/* Operators that join tensors along an axis, or cut one apart. */
#include "ops/array/defs.h"

/* Scalars join as if each were a list of one. */
static plait_tensor at_least_a_list(const plait_tensor *tensor)
{
    plait_tensor list = *tensor;
    if (!list.rank)
        list.dim[list.rank++] = 1;
    return list;
}

static plait_status infer_concatenation(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    plait_tensor wanted = at_least_a_list(node->in[0]);
    int64_t total = 0;
    int axis;
    PLAIT_TRY(check_axis(node->attrs->axis, wanted.rank, &axis, err));
    REQUIRE(node->attrs->activation == PLAIT_ACT_NONE, err, "it cannot have a fused activation");
    for (int32_t i = 0; i < node->in_count; i++) {
        const plait_tensor part = at_least_a_list(node->in[i]);
        PLAIT_TRY(check_moves(call, &part, err));
        PLAIT_TRY(check_rank(&part, wanted.rank, wanted.rank, err));
        wanted.dim[axis] = part.dim[axis];
        PLAIT_TRY(check_shape(&part, wanted.rank, wanted.dim, err));
        total += part.dim[axis];
    }
    shape_copy(call->out[0], &wanted);
    return shape_resize(call->out[0], axis, total, err);
}

static plait_status infer_pack(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    int axis;
    PLAIT_TRY(check_axis(node->attrs->axis, node->in[0]->rank + 1, &axis, err));
    for (int32_t i = 0; i < node->in_count; i++) {
        PLAIT_TRY(check_moves(call, node->in[i], err));
        PLAIT_TRY(check_same_shape(node->in[i], node->in[0], err));
    }
    return shape_insert(call->out[0], node->in[0], axis, node->in_count, err);
}

static plait_status infer_split(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[1];
    const int32_t count = call->node->out_count;
    int axis;
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(read_axis(call, 0, x->rank, &axis, err));
    REQUIRE(x->dim[axis] % count == 0, err, "axis %d of %s does not divide into %d equal parts",
            axis, describe(x).text, count);
    for (int32_t i = 0; i < count; i++) {
        shape_copy(call->out[i], x);
        call->out[i]->dim[axis] /= count;
    }
    return PLAIT_OK;
}

/* One size may be -1, which takes what the others leave. */
static plait_status infer_split_v(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    const int32_t count = call->node->out_count;
    int axis;
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(check_sizes(call, 1, count, -1, err));
    PLAIT_TRY(read_axis(call, 2, x->rank, &axis, err));
    int64_t left = x->dim[axis];
    int32_t open_count = 0;
    for (int32_t i = 0; i < count; i++) {
        left -= MAX(value_at(call, 1, i), 0);
        open_count += value_at(call, 1, i) < 0;
    }
    REQUIRE(open_count <= 1, err, "more than one of its sizes is -1");
    REQUIRE(open_count ? left >= 0 : left == 0, err, "its sizes do not add up to axis %d of %s",
            axis, describe(x).text);
    for (int32_t i = 0; i < count; i++) {
        const int64_t size = value_at(call, 1, i);
        shape_copy(call->out[i], x);
        call->out[i]->dim[axis] = (int32_t)(size < 0 ? left : size);
    }
    return PLAIT_OK;
}

static plait_status infer_unpack(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    const int32_t count = call->node->out_count;
    int axis;
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(check_axis(call->node->attrs->axis, x->rank, &axis, err));
    REQUIRE(x->dim[axis] == count, err, "axis %d of %s must have a size of %d, one for each output",
            axis, describe(x).text, count);
    for (int32_t i = 0; i < count; i++) {
        PLAIT_TRY(shape_append_axes(call->out[i], x, 0, axis, err));
        PLAIT_TRY(shape_append_axes(call->out[i], x, axis + 1, x->rank, err));
    }
    return PLAIT_OK;
}

const op_def op_concatenation = { INPUTS(1, OP_MANY), OUTPUTS(1, 1), .infer = infer_concatenation };
const op_def op_pack = { INPUTS(1, OP_MANY), OUTPUTS(1, 1), .infer = infer_pack };
const op_def op_split = { INPUTS(2, 2), OUTPUTS(1, OP_MANY), .value_inputs = INPUT(0),
                          .infer = infer_split };
const op_def op_split_v = { INPUTS(3, 3), OUTPUTS(1, OP_MANY), .value_inputs = INPUT(1) | INPUT(2),
                            .infer = infer_split_v };
const op_def op_unpack = { INPUTS(1, 1), OUTPUTS(1, OP_MANY), .infer = infer_unpack };
