/* Operators whose result has the bytes of their input, or just its type and shape. */
#include "ops/array/defs.h"

/* The shape comes from a second input that is a list and otherwise from the attributes, where old
 * converters wrote a scalar's as [0]. */
static plait_status wanted_sizes(const op_call *call, int *rank, int64_t *sizes, plait_error *err)
{
    const plait_tensor *list = plait_optional(call->node, 1);
    const plait_attrs *attrs = call->node->attrs;
    const bool listed = list && list->rank == 1 && has_type(list, TYPES_INDEX);
    const bool old_scalar = attrs->dim_count == 1 && !attrs->dims[0];
    *rank = listed ? list->dim[0] : attrs->dim_count - old_scalar;
    REQUIRE(*rank >= 0 && *rank <= PLAIT_MAX_RANK, err, "the new rank is %d, but at most %d works",
            *rank, PLAIT_MAX_RANK);
    for (int axis = 0; axis < *rank; axis++)
        sizes[axis] = listed ? value_at(call, 1, axis) : attrs->dims[axis];
    return PLAIT_OK;
}

/* A double cannot overflow here, and is exact for any valid shape. */
static double product_without_zeros(const plait_tensor *tensor)
{
    double product = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        product *= MAX(tensor->dim[axis], 1);
    return product;
}

static bool is_empty(const plait_tensor *tensor)
{
    bool empty = false;
    for (int axis = 0; axis < tensor->rank; axis++)
        empty |= !tensor->dim[axis];
    return empty;
}

static plait_status infer_reshape(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    plait_tensor *y = call->out[0];
    int64_t sizes[PLAIT_MAX_RANK];
    int rank, open_axis = -1;
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(wanted_sizes(call, &rank, sizes, err));
    for (int axis = 0; axis < rank; axis++) {
        REQUIRE(sizes[axis] != -1 || open_axis < 0, err, "the new shape has more than one -1");
        open_axis = sizes[axis] == -1 ? axis : open_axis;
        PLAIT_TRY(shape_append(y, open_axis == axis ? 1 : sizes[axis], err));
    }
    if (open_axis >= 0) {
        const double rest = product_without_zeros(x) / product_without_zeros(y);
        y->dim[open_axis] = is_empty(x) && !is_empty(y) ? 0 : (int32_t)rest;
    }
    const double count = is_empty(y) ? 0 : product_without_zeros(y);
    REQUIRE(count == (double)plait_element_count(x), err, "%s cannot be reshaped to %s",
            describe(x).text, describe(y).text);
    return PLAIT_OK;
}

/* With no axes listed, every axis of size 1 goes. */
static plait_status infer_squeeze(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    const plait_attrs *attrs = call->node->attrs;
    unsigned axes = attrs->dim_count ? 0 : ~0U;
    PLAIT_TRY(check_moves(call, x, err));
    REQUIRE(attrs->dim_count >= 0 && attrs->dim_count <= PLAIT_MAX_RANK, err, "it lists %d axes",
            attrs->dim_count);
    for (int32_t i = 0; i < attrs->dim_count; i++) {
        int axis;
        PLAIT_TRY(check_axis(attrs->dims[i], x->rank, &axis, err));
        REQUIRE(x->dim[axis] == 1, err, "axis %d of %s must have size 1", axis, describe(x).text);
        axes |= 1U << axis;
    }
    for (int axis = 0; axis < x->rank; axis++)
        if (x->dim[axis] != 1 || !(axes >> axis & 1))
            PLAIT_TRY(shape_append(call->out[0], x->dim[axis], err));
    return PLAIT_OK;
}

static plait_status infer_expand_dims(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    int axis;
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(read_axis(call, 1, x->rank + 1, &axis, err));
    return shape_insert(call->out[0], x, axis, 1, err);
}

/* A wide element is a last axis of narrow ones. */
static plait_status infer_bitcast(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_type(x, TYPES_NUMBER | TYPES_COMPLEX | DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_type(y, TYPES_NUMBER | TYPES_COMPLEX, err));
    const int from = (int)plait_dtype_bytes(x->dtype, 1), to = (int)plait_dtype_bytes(y->dtype, 1);
    if (from > to)
        return shape_insert(y, x, x->rank, from / to, err);
    REQUIRE(from == to || (x->rank && x->dim[x->rank - 1] == to / from), err,
            "the last size of %s must be %d to make %s", describe(x).text, to / from,
            plait_dtype_name(y->dtype));
    return shape_append_axes(y, x, 0, x->rank - (from < to), err);
}

static plait_status infer_assign_variable(const op_call *call, plait_error *err)
{
    const plait_tensor *variable = call->node->in[0], *value = call->node->in[1];
    PLAIT_TRY(check_moves(call, value, err));
    PLAIT_TRY(check_same_type(value, variable, err));
    return check_same_shape(value, variable, err);
}

const op_def op_reshape = { INPUTS(1, 2), OUTPUTS(1, 1), .value_inputs = INPUT(1),
                            .infer = infer_reshape };
const op_def op_squeeze = { OPERANDS(1, 1), .infer = infer_squeeze };
const op_def op_expand_dims = { OPERANDS(2, 1), .value_inputs = INPUT(1),
                                .infer = infer_expand_dims };
const op_def op_bitcast = { OPERANDS(1, 1), .infer = infer_bitcast };
const op_def op_identity = { OPERANDS(1, 1), .infer = start_from_input };
const op_def op_assign_variable = { OPERANDS(2, 0), .state_inputs = INPUT(0),
                                    .infer = infer_assign_variable };
