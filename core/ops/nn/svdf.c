/* SVDF: x, feature weights [filters, inputs], time weights [filters, memory], [bias], state. */
#include "ops/nn/defs.h"
#include "ops/nn/layer.h"

static plait_status check_operands(const plait_node *node, plait_error *err)
{
    const plait_tensor *x = node->in[0], *features = node->in[1], *times = node->in[2];
    const int32_t rank = node->attrs->svdf_rank;
    for (int32_t i = 0; i <= 2; i++)
        PLAIT_TRY(check_rank(node->in[i], 2, 2, err));
    const int32_t filters = times->dim[0], memory = times->dim[1];
    REQUIRE(rank > 0 && filters % rank == 0, err,
            "the rank, %" PRId32 ", must divide the %" PRId32 " filters", rank, filters);
    REQUIRE(memory > 0, err, "%s must span at least one step", describe(times).text);
    const dtype_set kept = x->dtype == PLAIT_F32 ? DTYPE(PLAIT_F32) : TYPES_QUANTISED;
    PLAIT_TRY(check_real(x, DTYPE(PLAIT_F32) | DTYPE(PLAIT_I8), err));
    PLAIT_TRY(check_matrix(features, x, filters, x->dim[1], err));
    PLAIT_TRY(check_real(times, kept | TYPES_QUANTISED, err));
    PLAIT_TRY(check_bias(node->in[3], x, filters / rank, err));
    PLAIT_TRY(check_state(node->in[4], kept, (size_t)x->dim[0], (int64_t)filters * memory, err));
    return check_product_result(node, x, err);
}

static plait_status infer(const op_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    PLAIT_TRY(check_operands(node, err));
    shape_copy(call->out[0], node->in[0]);
    call->out[0]->dim[1] = node->in[1]->dim[0] / node->attrs->svdf_rank;
    return PLAIT_OK;
}

static double macs(const plait_node *node)
{
    return (double)node->in[0]->dim[0] *
           (double)(plait_element_count(node->in[1]) + plait_element_count(node->in[2]));
}

const op_def op_svdf = {
    5, 5, 1, 1, .optional_inputs = 1 << 3, .state_inputs = 1 << 4, .infer = infer, .macs = macs,
};
