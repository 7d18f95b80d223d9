/* Operators that place a tensor on a background: a value, its own reflection or another tensor. */
#include "ops/array/defs.h"

static plait_status infer_pad(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(check_sizes(call, 1, 2 * (size_t)x->rank, 0, err));
    PLAIT_TRY(check_scalar_like(plait_optional(call->node, 2), x, err));
    for (size_t axis = 0; axis < (size_t)x->rank; axis++) {
        const int64_t added = value_at(call, 1, 2 * axis) + value_at(call, 1, 2 * axis + 1);
        PLAIT_TRY(shape_append(call->out[0], x->dim[axis] + added, err));
    }
    return PLAIT_OK;
}

/* A reflection leaves out the edge, so it has one element fewer to draw on. */
static plait_status infer_mirror_pad(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    const int32_t symmetric = call->node->attrs->mode;
    REQUIRE(symmetric == 0 || symmetric == 1, err, "its mode %d is unknown", symmetric);
    PLAIT_TRY(infer_pad(call, err));
    for (int i = 0; i < 2 * x->rank; i++) {
        const int64_t amount = value_at(call, 1, i);
        REQUIRE(!amount || amount < (int64_t)x->dim[i / 2] + symmetric, err,
                "axis %d of %s is too short to mirror %" PRId64 " elements", i / 2,
                describe(x).text, amount);
    }
    return PLAIT_OK;
}

static plait_status infer_dilate(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(check_moves(call, x, err));
    PLAIT_TRY(check_sizes(call, 1, x->rank, 1, err));
    PLAIT_TRY(check_scalar_like(call->node->in[2], x, err));
    for (int axis = 0; axis < x->rank; axis++) {
        const int64_t reach = (x->dim[axis] - 1) * value_at(call, 1, axis) + 1;
        PLAIT_TRY(shape_append(call->out[0], MAX(reach, 0), err));
    }
    return PLAIT_OK;
}

static plait_status infer_matrix_diag(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(start_from_input(call, err));
    PLAIT_TRY(check_rank(x, 1, PLAIT_MAX_RANK - 1, err));
    return shape_append(call->out[0], x->dim[x->rank - 1], err);
}

static plait_status infer_matrix_set_diag(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *diagonal = call->node->in[1];
    PLAIT_TRY(start_from_input(call, err));
    PLAIT_TRY(check_rank(x, 2, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_same_type(diagonal, x, err));
    plait_tensor wanted = *x;
    wanted.dim[x->rank - 2] = MIN(x->dim[x->rank - 2], x->dim[x->rank - 1]);
    return check_shape(diagonal, x->rank - 1, wanted.dim, err);
}

static plait_status infer_dynamic_update_slice(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *update = call->node->in[1];
    PLAIT_TRY(start_from_input(call, err));
    PLAIT_TRY(check_same_type(update, x, err));
    PLAIT_TRY(check_rank(update, x->rank, x->rank, err));
    for (int axis = 0; axis < x->rank; axis++)
        REQUIRE(update->dim[axis] <= x->dim[axis], err, "%s does not fit inside %s",
                describe(update).text, describe(x).text);
    return check_indices(call->node->in[2], x->rank, err);
}

const op_def op_pad = { INPUTS(2, 3), OUTPUTS(1, 1), .value_inputs = INPUT(1), .few_values = true,
                        .infer = infer_pad };
const op_def op_mirror_pad = { OPERANDS(2, 1), .value_inputs = INPUT(1), .few_values = true,
                               .infer = infer_mirror_pad };
const op_def op_dilate = { OPERANDS(3, 1), .value_inputs = INPUT(1), .infer = infer_dilate };
const op_def op_matrix_diag = { OPERANDS(1, 1), .infer = infer_matrix_diag };
const op_def op_matrix_set_diag = { OPERANDS(2, 1), .infer = infer_matrix_set_diag };
const op_def op_dynamic_update_slice = { OPERANDS(3, 1), .infer = infer_dynamic_update_slice };
