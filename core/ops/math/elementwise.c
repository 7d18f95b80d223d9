/* Operators whose result has the shape of their inputs, broadcast together. */
#include "ops/math/defs.h"

#include <math.h>

static plait_status check_one_scale_each(const plait_node *node, plait_error *err)
{
    for (int32_t i = 0; i < node->in_count; i++)
        PLAIT_TRY(check_per_tensor(node->in[i], err));
    return check_per_tensor(node->out[0], err);
}

/* The inputs share one of `types`, and no operand has more than one scale. */
static plait_status broadcast_inputs(const op_call *call, dtype_set types, plait_error *err)
{
    const plait_node *node = call->node;
    PLAIT_TRY(check_type(node->in[0], types, err));
    for (int32_t i = 0; i < node->in_count; i++) {
        PLAIT_TRY(check_same_type(node->in[i], node->in[0], err));
        PLAIT_TRY(shape_broadcast(call->out[0], node->in[i], err));
    }
    return check_one_scale_each(node, err);
}

static plait_status keep_type(const op_call *call, dtype_set types, plait_error *err)
{
    PLAIT_TRY(broadcast_inputs(call, types, err));
    PLAIT_TRY(check_clamp(call->node, err));
    return check_same_type(call->out[0], call->node->in[0], err);
}

static plait_status infer_real(const op_call *call, plait_error *err)
{
    return keep_type(call, TYPES_FLOAT | TYPES_QUANTISED, err);
}

static plait_status infer_number(const op_call *call, plait_error *err)
{
    return keep_type(call, TYPES_ARITHMETIC, err);
}

static plait_status infer_mul(const op_call *call, plait_error *err)
{
    return keep_type(call, TYPES_ARITHMETIC | DTYPE(PLAIT_C64), err);
}

/* Beside int16 activations the slopes are int8, like any other weights. */
static plait_status infer_prelu(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *slopes = call->node->in[1];
    if (x->dtype != PLAIT_I16 || slopes->dtype != PLAIT_I8)
        return infer_real(call, err);
    PLAIT_TRY(check_same_type(call->out[0], x, err));
    PLAIT_TRY(check_one_scale_each(call->node, err));
    shape_copy(call->out[0], x);
    return shape_broadcast(call->out[0], slopes, err);
}

static plait_status infer_bitwise(const op_call *call, plait_error *err)
{
    return keep_type(call, TYPES_INTEGER & TYPES_ARITHMETIC, err);
}

static plait_status infer_logical(const op_call *call, plait_error *err)
{
    return keep_type(call, DTYPE(PLAIT_BOOL), err);
}

static plait_status infer_ordering(const op_call *call, plait_error *err)
{
    PLAIT_TRY(broadcast_inputs(call, TYPES_ARITHMETIC, err));
    return check_type(call->out[0], DTYPE(PLAIT_BOOL), err);
}

static plait_status infer_equality(const op_call *call, plait_error *err)
{
    PLAIT_TRY(broadcast_inputs(call, TYPES_NUMBER | DTYPE(PLAIT_BOOL) | DTYPE(PLAIT_STRING), err));
    return check_type(call->out[0], DTYPE(PLAIT_BOOL), err);
}

static plait_status infer_add_n(const op_call *call, plait_error *err)
{
    for (int32_t i = 1; i < call->node->in_count; i++)
        PLAIT_TRY(check_same_shape(call->node->in[i], call->node->in[0], err));
    return keep_type(call, TYPES_FLOAT | TYPES_INDEX, err);
}

static plait_status infer_fake_quant(const op_call *call, plait_error *err)
{
    const plait_attrs *attrs = call->node->attrs;
    REQUIRE(attrs->bits >= 2 && attrs->bits <= 16, err, "it has %d bits, but must have 2 to 16",
            attrs->bits);
    REQUIRE(attrs->min < attrs->max && isfinite(attrs->max - attrs->min), err,
            "its min must be below its max, and both finite");
    return keep_type(call, DTYPE(PLAIT_F32), err);
}

static plait_status infer_bucketize(const op_call *call, plait_error *err)
{
    const plait_attrs *attrs = call->node->attrs;
    for (size_t i = 1; i < attrs->boundary_count; i++)
        REQUIRE(attrs->boundaries[i - 1] <= attrs->boundaries[i], err,
                "its boundaries must be sorted, but boundary %zu is not", i);
    PLAIT_TRY(broadcast_inputs(call, TYPES_FLOAT | TYPES_INDEX, err));
    return check_type(call->out[0], DTYPE(PLAIT_I32), err);
}

static plait_status broadcast_choices(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in;
    PLAIT_TRY(check_type(in[0], DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_type(in[1], TYPES_MOVABLE, err));
    PLAIT_TRY(check_same_type(in[2], in[1], err));
    PLAIT_TRY(check_same_type(call->out[0], in[1], err));
    shape_copy(call->out[0], in[1]);
    return shape_broadcast(call->out[0], in[2], err);
}

/* The condition has the values' shape, or one element, or one for each index of the first axis. */
static plait_status infer_select(const op_call *call, plait_error *err)
{
    const plait_tensor *condition = call->node->in[0], *y = call->out[0];
    PLAIT_TRY(broadcast_choices(call, err));
    if (plait_element_count(y) != 1)
        PLAIT_TRY(check_same_shape(call->node->in[2], call->node->in[1], err));
    const bool picks_rows = condition->rank == 1 && y->rank && condition->dim[0] == y->dim[0];
    if (picks_rows || plait_element_count(condition) == 1)
        return PLAIT_OK;
    return check_same_shape(condition, call->node->in[1], err);
}

static plait_status infer_select_v2(const op_call *call, plait_error *err)
{
    PLAIT_TRY(broadcast_choices(call, err));
    return shape_broadcast(call->out[0], call->node->in[0], err);
}

const op_def op_real_unary = { OPERANDS(1, 1), .infer = infer_real };
const op_def op_number_unary = { OPERANDS(1, 1), .infer = infer_number };
const op_def op_logical_not = { OPERANDS(1, 1), .infer = infer_logical };
const op_def op_fake_quant = { OPERANDS(1, 1), .infer = infer_fake_quant };
const op_def op_bucketize = { OPERANDS(1, 1), .infer = infer_bucketize };
const op_def op_arithmetic = { OPERANDS(2, 1), .infer = infer_number };
const op_def op_mul = { OPERANDS(2, 1), .infer = infer_mul };
const op_def op_atan2 = { OPERANDS(2, 1), .infer = infer_real };
const op_def op_prelu = { OPERANDS(2, 1), .infer = infer_prelu };
const op_def op_bitwise = { OPERANDS(2, 1), .infer = infer_bitwise };
const op_def op_logical = { OPERANDS(2, 1), .infer = infer_logical };
const op_def op_ordering = { OPERANDS(2, 1), .infer = infer_ordering };
const op_def op_equality = { OPERANDS(2, 1), .infer = infer_equality };
const op_def op_add_n = { INPUTS(1, OP_MANY), OUTPUTS(1, 1), .infer = infer_add_n };
const op_def op_select = { OPERANDS(3, 1), .infer = infer_select };
const op_def op_select_v2 = { OPERANDS(3, 1), .infer = infer_select_v2 };
