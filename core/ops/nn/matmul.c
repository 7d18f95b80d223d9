/* FULLY_CONNECTED and BATCH_MATMUL. */
#include "ops/nn/defs.h"
#include "ops/nn/layer.h"

enum { SHUFFLED_4X16_INT8 = 1, SHUFFLED_16X1_FLOAT = 127 };

static plait_status check_weight_format(const plait_node *node, plait_error *err)
{
    const plait_tensor *w = node->in[1];
    const int32_t format = node->attrs->mode;
    if (format == SHUFFLED_4X16_INT8)
        REQUIRE(w->dtype == PLAIT_U8 && w->dim[0] % 4 == 0 && w->dim[1] % 16 == 0, err,
                "%s must be uint8 in whole tiles of 4 by 16 to be shuffled", describe(w).text);
    else if (format == SHUFFLED_16X1_FLOAT)
        REQUIRE(w->dtype == PLAIT_F32 && w->dim[0] % 16 == 0, err,
                "%s must be float32 in whole tiles of 16 rows to be shuffled", describe(w).text);
    else
        REQUIRE(format == 0, err, "%" PRId32 " is no format of weights", format);
    REQUIRE(node->out_count == 1 || format == SHUFFLED_4X16_INT8, err,
            "only shuffled uint8 weights have a second output");
    return PLAIT_OK;
}

static plait_status check_fully_connected(const plait_node *node, plait_error *err)
{
    const plait_tensor *x = node->in[0], *w = node->in[1];
    PLAIT_TRY(check_rank(w, 2, 2, err));
    PLAIT_TRY(check_real(x, TYPES_ACTIVATION, err));
    const bool in_unsigned_blocks = x->dtype == PLAIT_F32 && w->dtype == PLAIT_U4 &&
                                    w->quant.count && w->quant.block > 0 &&
                                    w->dim[1] % w->quant.block == 0;
    if (!in_unsigned_blocks)
        PLAIT_TRY(check_weights(w, x, 0, err));
    PLAIT_TRY(check_bias(plait_optional(node, 2), x, w->dim[0], err));
    PLAIT_TRY(check_product_result(node, x, err));
    const int32_t depth = w->dim[1];
    const bool flattens = !node->attrs->keep_dims && depth > 0;
    REQUIRE(flattens ? plait_element_count(x) % (size_t)depth == 0
                     : x->rank && x->dim[x->rank - 1] == depth,
            err, "%s does not have the rows that the weights, %s, multiply", describe(x).text,
            describe(w).text);
    return check_weight_format(node, err);
}

static size_t row_count(const plait_tensor *x, int32_t depth)
{
    return depth ? plait_element_count(x) / (size_t)depth : elements_between(x, 0, x->rank - 1);
}

static plait_status infer_fully_connected(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const plait_tensor *x = node->in[0], *w = node->in[1];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_fully_connected(node, err));
    if (node->out_count > 1) {
        PLAIT_TRY(check_same_type(node->out[1], x, err));
        shape_copy(call->out[1], x);
    }
    y->rank = 0;
    if (node->attrs->keep_dims)
        PLAIT_TRY(shape_append_axes(y, x, 0, x->rank - 1, err));
    else
        PLAIT_TRY(shape_append(y, (int64_t)row_count(x, w->dim[1]), err));
    return shape_append(y, w->dim[0], err);
}

static double fully_connected_macs(const plait_node *node)
{
    return (double)plait_element_count(node->in[0]) * node->in[1]->dim[0];
}

/* The axis of a matrix that the product does not sum over. */
static int free_axis(const plait_tensor *matrix, bool last)
{
    return matrix->rank - (last ? 1 : 2);
}

static int32_t depth_of(const plait_tensor *matrix, bool free_is_last)
{
    return matrix->dim[free_axis(matrix, !free_is_last)];
}

static plait_status check_batch_matmul(const plait_node *node, plait_error *err)
{
    const plait_tensor *x = node->in[0], *w = node->in[1];
    const plait_attrs *a = node->attrs;
    PLAIT_TRY(check_rank(x, 2, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_rank(w, 2, PLAIT_MAX_RANK, err));
    REQUIRE(depth_of(x, a->adjoint_x) == depth_of(w, !a->adjoint_y), err,
            "the matrices of %s and %s cannot be multiplied", describe(x).text, describe(w).text);
    if (x->dtype == PLAIT_I8 && node->out[0]->dtype == PLAIT_I32)
        return check_same_type(w, x, err); /* Sums of the stored values, so scales play no part. */
    PLAIT_TRY(check_real(x, TYPES_ACTIVATION, err));
    PLAIT_TRY(check_weights(w, x, free_axis(w, !a->adjoint_y), err));
    return check_product_result(node, x, err);
}

static plait_status infer_batch_matmul(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const plait_tensor *x = node->in[0], *w = node->in[1];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_batch_matmul(node, err));
    plait_tensor w_batches = *w;
    w_batches.rank -= 2;
    shape_copy(y, x);
    y->rank -= 2;
    PLAIT_TRY(shape_broadcast(y, &w_batches, err));
    PLAIT_TRY(shape_append(y, x->dim[free_axis(x, node->attrs->adjoint_x)], err));
    return shape_append(y, w->dim[free_axis(w, !node->attrs->adjoint_y)], err);
}

static double batch_matmul_macs(const plait_node *node)
{
    return (double)plait_element_count(node->out[0]) *
           depth_of(node->in[0], node->attrs->adjoint_x);
}

const op_def op_fully_connected = {
    2, 3, 1, 2, .infer = infer_fully_connected, .macs = fully_connected_macs,
};
const op_def op_batch_matmul = {
    2, 2, 1, 1, .infer = infer_batch_matmul, .macs = batch_matmul_macs
};
