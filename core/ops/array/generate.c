/* Operators that make a tensor from a shape and a few values. */
#include "ops/array/defs.h"

#include <math.h>

static plait_status infer_shape(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_type(call->out[0], TYPES_INDEX, err));
    return shape_append(call->out[0], call->node->in[0]->rank, err);
}

static plait_status infer_rank(const op_call *call, plait_error *err)
{
    return check_type(call->out[0], TYPES_INDEX, err);
}

static plait_status infer_fill(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_moves(call, call->node->in[1], err));
    PLAIT_TRY(check_count(call->node->in[1], 1, err));
    return shape_from_values(call->out[0], call, 0, err);
}

/* Negative or NaN if the steps never reach the limit. It is worked out in float32, as LiteRT's. */
static double float_range_length(const op_call *call)
{
    const float start = *(const float *)call->value[0], limit = *(const float *)call->value[1];
    const float steps = (limit - start) / *(const float *)call->value[2];
    return steps < 0 ? -1 : ceilf(steps);
}

/* Unsigned differences are exact over the whole of int64. */
static double integer_range_length(const op_call *call)
{
    const int64_t start = value_at(call, 0, 0), limit = value_at(call, 1, 0);
    const int64_t step = value_at(call, 2, 0);
    if (!step || (step > 0 ? start > limit : start < limit))
        return -1;
    const uint64_t distance = (uint64_t)MAX(start, limit) - (uint64_t)MIN(start, limit);
    const uint64_t pace = step > 0 ? (uint64_t)step : -(uint64_t)step;
    const uint64_t length = distance / pace + (distance % pace != 0);
    return (double)length;
}

static plait_status infer_range(const op_call *call, plait_error *err)
{
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_type(y, TYPES_INDEX | DTYPE(PLAIT_F32), err));
    for (int i = 0; i < 3; i++)
        PLAIT_TRY(check_scalar_like(call->node->in[i], y, err));
    const double length =
        y->dtype == PLAIT_F32 ? float_range_length(call) : integer_range_length(call);
    REQUIRE(length >= 0 && isfinite(length), err, "its steps never reach its limit");
    REQUIRE(length <= INT32_MAX, err, "its range must have fewer than 2^31 elements");
    return shape_append(y, (int64_t)length, err);
}

static plait_status infer_one_hot(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in;
    int axis;
    PLAIT_TRY(check_type(in[0], TYPES_INDEX, err));
    PLAIT_TRY(check_indices(in[1], 1, err));
    PLAIT_TRY(check_moves(call, in[2], err));
    PLAIT_TRY(check_count(in[2], 1, err));
    PLAIT_TRY(check_scalar_like(in[3], in[2], err));
    PLAIT_TRY(check_axis(call->node->attrs->axis, in[0]->rank + 1, &axis, err));
    return shape_insert(call->out[0], in[0], axis, value_at(call, 1, 0), err);
}

static plait_status infer_broadcast_args(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in;
    PLAIT_TRY(check_type(call->out[0], TYPES_INDEX, err));
    for (int i = 0; i < 2; i++) {
        PLAIT_TRY(check_same_type(in[i], call->out[0], err));
        PLAIT_TRY(check_rank(in[i], 1, 1, err));
    }
    return shape_append(call->out[0], MAX(in[0]->dim[0], in[1]->dim[0]), err);
}

const op_def op_shape = { OPERANDS(1, 1), .infer = infer_shape };
const op_def op_rank = { OPERANDS(1, 1), .infer = infer_rank };
const op_def op_fill = { OPERANDS(2, 1), .value_inputs = INPUT(0), .infer = infer_fill };
const op_def op_range = { OPERANDS(3, 1), .value_inputs = INPUT(0) | INPUT(1) | INPUT(2),
                          .infer = infer_range };
const op_def op_one_hot = { OPERANDS(4, 1), .value_inputs = INPUT(1), .infer = infer_one_hot };
const op_def op_broadcast_args = { OPERANDS(2, 1), .infer = infer_broadcast_args };
