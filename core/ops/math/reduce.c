/* Operators that combine or rank the elements along axes, in windows or in segments. */
#include "ops/math/defs.h"

static plait_status check_data(const op_call *call, dtype_set types, plait_error *err)
{
    PLAIT_TRY(check_type(call->node->in[0], types, err));
    PLAIT_TRY(check_same_type(call->out[0], call->node->in[0], err));
    PLAIT_TRY(check_per_tensor(call->node->in[0], err));
    return check_per_tensor(call->out[0], err);
}

/* An axis may be listed twice, and a scalar ignores the list. */
static plait_status reduce_shape(const op_call *call, bool keep_dims, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    unsigned axes = 0;
    PLAIT_TRY(check_type(call->node->in[1], TYPES_INDEX, err));
    if (x->rank)
        PLAIT_TRY(read_axes(call, 1, x->rank, &axes, err));
    for (int axis = 0; axis < x->rank; axis++)
        if (keep_dims || !(axes >> axis & 1))
            PLAIT_TRY(shape_append(call->out[0], axes >> axis & 1 ? 1 : x->dim[axis], err));
    return PLAIT_OK;
}

static plait_status infer_reduce(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_data(call, TYPES_ARITHMETIC | DTYPE(PLAIT_BOOL), err));
    return reduce_shape(call, call->node->attrs->keep_dims, err);
}

static plait_status infer_reduce_logical(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_data(call, DTYPE(PLAIT_BOOL), err));
    return reduce_shape(call, call->node->attrs->keep_dims, err);
}

static plait_status infer_arg_extreme(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    int axis;
    PLAIT_TRY(check_type(x, TYPES_ARITHMETIC | DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_per_tensor(x, err));
    PLAIT_TRY(check_type(call->out[0], TYPES_INDEX, err));
    PLAIT_TRY(read_axis(call, 1, x->rank, &axis, err));
    PLAIT_TRY(reduce_shape(call, false, err));
    REQUIRE(x->dim[axis] || !plait_element_count(call->out[0]), err, "%s is empty along axis %d",
            describe(x).text, axis);
    return PLAIT_OK;
}

static plait_status append_window_count(const op_call *call, int axis, plait_error *err)
{
    const int64_t taps = value_at(call, 2, axis), stride = value_at(call, 3, axis);
    const int64_t dilation = value_at(call, 4, axis), size = call->node->in[0]->dim[axis];
    REQUIRE(MIN(taps, MIN(stride, dilation)) >= 1 && MAX(taps, dilation) <= INT32_MAX, err,
            "the window's size, stride or dilation along axis %d is out of range", axis);
    const int64_t reach = (taps - 1) * dilation + 1;
    return shape_append(call->out[0], size < reach ? 0 : (size - reach) / stride + 1, err);
}

static plait_status infer_reduce_window(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in;
    const int32_t function = call->node->attrs->mode;
    REQUIRE(function >= PLAIT_COMBINE_ADD && function <= PLAIT_COMBINE_ANY, err,
            "its function %d is unknown", function);
    PLAIT_TRY(check_data(call, TYPES_ARITHMETIC | DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_scalar_like(in[1], in[0], err));
    for (int i = 2; i < 5; i++)
        PLAIT_TRY(check_indices(in[i], in[0]->rank, err));
    for (int axis = 0; axis < in[0]->rank; axis++)
        PLAIT_TRY(append_window_count(call, axis, err));
    return PLAIT_OK;
}

static plait_status infer_cumsum(const op_call *call, plait_error *err)
{
    shape_copy(call->out[0], call->node->in[0]);
    PLAIT_TRY(check_data(call, TYPES_FLOAT | TYPES_INDEX, err));
    return read_axis(call, 1, call->node->in[0]->rank, NULL, err);
}

/* The ids' shape begins the data's, and the segments take the place of those axes. */
static plait_status segment_shape(const op_call *call, int64_t segments, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *ids = call->node->in[1];
    PLAIT_TRY(check_data(call, TYPES_FLOAT | TYPES_INDEX, err));
    PLAIT_TRY(check_type(ids, TYPES_INDEX, err));
    PLAIT_TRY(check_rank(x, ids->rank, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_shape(ids, ids->rank, x->dim, err));
    PLAIT_TRY(shape_append(call->out[0], segments, err));
    return shape_append_axes(call->out[0], x, ids->rank, x->rank, err);
}

static plait_status infer_segment_sum(const op_call *call, plait_error *err)
{
    const plait_tensor *ids = call->node->in[1];
    PLAIT_TRY(check_type(ids, TYPES_INDEX, err));
    PLAIT_TRY(check_rank(ids, 1, 1, err));
    int64_t last = -1;
    for (int32_t i = 0; i < ids->dim[0]; i++) {
        const int64_t id = value_at(call, 1, i);
        REQUIRE(id >= MAX(last, 0) && id < INT32_MAX, err,
                "the ids in %s must rise from 0 or above, but one is %" PRId64, describe(ids).text,
                id);
        last = id;
    }
    return segment_shape(call, last + 1, err);
}

static plait_status infer_unsorted_segment(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_indices(call->node->in[2], 1, err));
    return segment_shape(call, value_at(call, 2, 0), err);
}

static plait_status infer_top_k(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(check_data(call, TYPES_ARITHMETIC, err));
    PLAIT_TRY(check_rank(x, 1, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_type(call->node->in[1], TYPES_ANY_INDEX, err));
    PLAIT_TRY(check_count(call->node->in[1], 1, err));
    PLAIT_TRY(check_type(call->out[1], TYPES_ANY_INDEX, err));
    const int64_t k = value_at(call, 1, 0), length = x->dim[x->rank - 1];
    REQUIRE(k >= 0 && k <= length, err, "k is %" PRId64 ", which is out of range for %s", k,
            describe(x).text);
    REQUIRE(call->out[1]->dtype != PLAIT_I16 || length - 1 <= INT16_MAX, err,
            "int16 cannot hold the indices of %s", describe(x).text);
    for (int i = 0; i < 2; i++) {
        shape_copy(call->out[i], x);
        call->out[i]->dim[x->rank - 1] = (int32_t)k;
    }
    return PLAIT_OK;
}

const op_def op_reduce = { OPERANDS(2, 1), .value_inputs = INPUT(1), .few_values = true,
                           .infer = infer_reduce };
const op_def op_reduce_logical = { OPERANDS(2, 1), .value_inputs = INPUT(1), .few_values = true,
                                   .infer = infer_reduce_logical };
const op_def op_arg_extreme = { OPERANDS(2, 1), .value_inputs = INPUT(1), .few_values = true,
                                .infer = infer_arg_extreme };
const op_def op_reduce_window = { OPERANDS(5, 1), .value_inputs = INPUT(2) | INPUT(3) | INPUT(4),
                                  .infer = infer_reduce_window };
const op_def op_cumsum = { OPERANDS(2, 1), .value_inputs = INPUT(1), .infer = infer_cumsum };
const op_def op_segment_sum = { OPERANDS(2, 1), .value_inputs = INPUT(1),
                                .infer = infer_segment_sum };
const op_def op_unsorted_segment = { OPERANDS(3, 1), .value_inputs = INPUT(2),
                                     .infer = infer_unsorted_segment };
const op_def op_top_k = { OPERANDS(2, 2), .value_inputs = INPUT(1), .infer = infer_top_k };
