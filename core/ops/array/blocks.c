/* Operators that trade blocks of space for depth or for batch. */
#include "ops/array/defs.h"

static plait_status divide_axis(const op_call *call, int axis, int64_t size, int64_t block,
                                plait_error *err)
{
    REQUIRE(size % block == 0, err,
            "axis %d of %s, of size %" PRId64 ", does not divide into blocks of %" PRId64, axis,
            describe(call->node->in[0]).text, size, block);
    return shape_resize(call->out[0], axis, size / block, err);
}

static plait_status multiply_axis(plait_tensor *y, int axis, int64_t block, plait_error *err)
{
    return shape_resize(y, axis, y->dim[axis] * block, err);
}

static plait_status infer_depth_blocks(const op_call *call, plait_error *err)
{
    plait_tensor *y = call->out[0];
    const int32_t block = call->node->attrs->block_size, depth = 3;
    const bool to_depth = call->node->op == PLAIT_OP_SPACE_TO_DEPTH;
    PLAIT_TRY(start_from_input(call, err));
    PLAIT_TRY(check_rank(call->node->in[0], 4, 4, err));
    REQUIRE(block >= 1, err, "its block size is %d, but must be positive", block);
    for (int space = 1; space < depth; space++) {
        const int shrinking = to_depth ? space : depth;
        PLAIT_TRY(divide_axis(call, shrinking, y->dim[shrinking], block, err));
        PLAIT_TRY(multiply_axis(y, to_depth ? depth : space, block, err));
    }
    return PLAIT_OK;
}

/* Input 1 has a block size for each axis of space, and input 2 two margins. */
static plait_status check_batch_blocks(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *blocks = call->node->in[1];
    const size_t axes = plait_element_count(blocks);
    PLAIT_TRY(start_from_input(call, err));
    REQUIRE(axes < (size_t)x->rank, err, "%s has too few axes for %zu block sizes",
            describe(x).text, axes);
    PLAIT_TRY(check_sizes(call, 1, axes, 1, err));
    return check_sizes(call, 2, 2 * axes, 0, err);
}

static int64_t margins(const op_call *call, size_t space)
{
    return value_at(call, 2, 2 * space) + value_at(call, 2, 2 * space + 1);
}

static plait_status infer_space_to_batch(const op_call *call, plait_error *err)
{
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_batch_blocks(call, err));
    for (int space = 0; space < (int)plait_element_count(call->node->in[1]); space++) {
        const int64_t block = value_at(call, 1, space);
        PLAIT_TRY(
            divide_axis(call, space + 1, y->dim[space + 1] + margins(call, space), block, err));
        PLAIT_TRY(multiply_axis(y, 0, block, err));
    }
    return PLAIT_OK;
}

static plait_status infer_batch_to_space(const op_call *call, plait_error *err)
{
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_batch_blocks(call, err));
    for (int space = 0; space < (int)plait_element_count(call->node->in[1]); space++) {
        const int64_t block = value_at(call, 1, space);
        PLAIT_TRY(divide_axis(call, 0, y->dim[0], block, err));
        PLAIT_TRY(
            shape_resize(y, space + 1, y->dim[space + 1] * block - margins(call, space), err));
    }
    return PLAIT_OK;
}

const op_def op_depth_blocks = { OPERANDS(1, 1), .infer = infer_depth_blocks };
const op_def op_space_to_batch = { OPERANDS(3, 1), .value_inputs = INPUT(1) | INPUT(2),
                                   .infer = infer_space_to_batch };
const op_def op_batch_to_space = { OPERANDS(3, 1), .value_inputs = INPUT(1) | INPUT(2),
                                   .infer = infer_batch_to_space };
