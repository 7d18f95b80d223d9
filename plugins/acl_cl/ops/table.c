#include "acl_cl/ops/ops.h"
#include "common/movement.h"
#include "semantics/op_traits.h"

/* Unary and binary operators and comparisons are known by their form. */
static const ocl_op *const ops[PLAIT_OP_COUNT] = {
    [PLAIT_OP_LOGICAL_NOT] = &ocl_unary,
    [PLAIT_OP_ADD_N] = &ocl_add_n,
    [PLAIT_OP_SELECT] = &ocl_select,
    [PLAIT_OP_SELECT_V2] = &ocl_select,
    [PLAIT_OP_CAST] = &ocl_cast,
    [PLAIT_OP_QUANTIZE] = &ocl_quantize,
    [PLAIT_OP_DEQUANTIZE] = &ocl_dequantize,
    [PLAIT_OP_RESHAPE] = &ocl_copy,
    [PLAIT_OP_SQUEEZE] = &ocl_copy,
    [PLAIT_OP_EXPAND_DIMS] = &ocl_copy,
    [PLAIT_OP_READ_VARIABLE] = &ocl_copy,
    [PLAIT_OP_FILL] = &ocl_fill,
    [PLAIT_OP_ZEROS_LIKE] = &ocl_fill,
    [PLAIT_OP_ASSIGN_VARIABLE] = &ocl_assign,
    [PLAIT_OP_SLICE] = &ocl_view,
    [PLAIT_OP_STRIDED_SLICE] = &ocl_view,
    [PLAIT_OP_TRANSPOSE] = &ocl_view,
    [PLAIT_OP_TILE] = &ocl_view,
    [PLAIT_OP_REVERSE_V2] = &ocl_view,
    [PLAIT_OP_BROADCAST_TO] = &ocl_view,
    [PLAIT_OP_SPACE_TO_DEPTH] = &ocl_view,
    [PLAIT_OP_DEPTH_TO_SPACE] = &ocl_view,
    [PLAIT_OP_DYNAMIC_UPDATE_SLICE] = &ocl_update_slice,
    [PLAIT_OP_PAD] = &ocl_pad,
    [PLAIT_OP_PADV2] = &ocl_pad,
    [PLAIT_OP_MIRROR_PAD] = &ocl_pad,
    [PLAIT_OP_CONCATENATION] = &ocl_join,
    [PLAIT_OP_PACK] = &ocl_join,
    [PLAIT_OP_SPLIT] = &ocl_split,
    [PLAIT_OP_SPLIT_V] = &ocl_split,
    [PLAIT_OP_UNPACK] = &ocl_split,
    [PLAIT_OP_SPACE_TO_BATCH_ND] = &ocl_space_to_batch,
    [PLAIT_OP_BATCH_TO_SPACE_ND] = &ocl_batch_to_space,
    [PLAIT_OP_GATHER] = &ocl_gather,
    [PLAIT_OP_EMBEDDING_LOOKUP] = &ocl_gather,
    [PLAIT_OP_GATHER_ND] = &ocl_gather_nd,
    [PLAIT_OP_HASHTABLE_LOOKUP] = &ocl_hashtable_lookup,
    [PLAIT_OP_ONE_HOT] = &ocl_one_hot,
    [PLAIT_OP_CONV_2D] = &ocl_convolution,
    [PLAIT_OP_TRANSPOSE_CONV] = &ocl_convolution,
    [PLAIT_OP_TRANSPOSE_CONV_BIAS] = &ocl_convolution,
    [PLAIT_OP_DEPTHWISE_CONV_2D] = &ocl_depthwise,
    [PLAIT_OP_FULLY_CONNECTED] = &ocl_matmul,
    [PLAIT_OP_BATCH_MATMUL] = &ocl_matmul,
    [PLAIT_OP_AVERAGE_POOL_2D] = &ocl_pool,
    [PLAIT_OP_MAX_POOL_2D] = &ocl_pool,
    [PLAIT_OP_L2_POOL_2D] = &ocl_pool,
    [PLAIT_OP_RESIZE_BILINEAR] = &ocl_resize_bilinear,
    [PLAIT_OP_RESIZE_NEAREST_NEIGHBOR] = &ocl_resize_nearest,
    [PLAIT_OP_MEAN] = &ocl_reduce,
    [PLAIT_OP_SUM] = &ocl_reduce,
    [PLAIT_OP_REDUCE_PROD] = &ocl_reduce,
    [PLAIT_OP_REDUCE_MAX] = &ocl_reduce,
    [PLAIT_OP_REDUCE_MIN] = &ocl_reduce,
    [PLAIT_OP_REDUCE_ANY] = &ocl_reduce,
    [PLAIT_OP_REDUCE_ALL] = &ocl_reduce,
    [PLAIT_OP_ARG_MAX] = &ocl_arg_extreme,
    [PLAIT_OP_ARG_MIN] = &ocl_arg_extreme,
    [PLAIT_OP_CUMSUM] = &ocl_cumsum,
    [PLAIT_OP_TOPK_V2] = &ocl_top_k,
    [PLAIT_OP_SOFTMAX] = &ocl_softmax,
    [PLAIT_OP_LOG_SOFTMAX] = &ocl_softmax,
    [PLAIT_OP_LAYER_NORM] = &ocl_normalise,
    [PLAIT_OP_RMS_NORM] = &ocl_normalise,
    [PLAIT_OP_INSTANCE_NORM] = &ocl_normalise,
    [PLAIT_OP_L2_NORMALIZATION] = &ocl_normalise,
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] = &ocl_local_response,
    [PLAIT_OP_ROPE] = &ocl_rope,
    [PLAIT_OP_SDPA] = &ocl_attention,
    [PLAIT_OP_RNN] = &ocl_recurrent,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] = &ocl_recurrent,
    [PLAIT_OP_LSTM] = &ocl_recurrent,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = &ocl_recurrent,
};

const ocl_op *op_of(plait_op op)
{
    switch (op_traits_of(op).form) {
    case OP_UNARY:
    case OP_UNARY_OF_ANY_NUMBER:
        return &ocl_unary;
    case OP_BINARY:
        return &ocl_binary;
    case OP_COMPARISON:
        return &ocl_compare;
    default:
        return (unsigned)op < PLAIT_OP_COUNT ? ops[op] : NULL;
    }
}

const char *op_name(plait_op op)
{
#define NAME(enumerator, code) [code] = #enumerator,
    static const char *const names[] = { PLAIT_OPS(NAME) };
    return names[op] + strlen("PLAIT_OP_");
}

const char *unless_constant_parameters(const plait_node *node)
{
    return constant_values(node).complete ? NULL : "sizes, axes and positions must be constants";
}

/* Kernels count in 32 bits, and need room past the end for ragged tiles. */
static const char *check_tensor(const plait_tensor *tensor, const plait_tensor *low_bit)
{
    if (tensor != low_bit && !kw_has_dtype(tensor->dtype))
        return "only float32, float16, bool and the integers up to int64 are implemented";
    return plait_element_count(tensor) > INT32_MAX / 2 ? "a tensor has over 2^30 elements" : NULL;
}

static bool has_empty_data(const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && !plait_element_count(node->in[i]) &&
            (!node->in[i]->constant || kw_type_of(node->in[i]->dtype) == KW_FLOAT || i == 0))
            return true;
    return false;
}

static const char *check_operands(const plait_node *node)
{
    const ocl_op *op = op_of(node->op);
    const plait_tensor *low_bit = op->low_bit_input ? op->low_bit_input(node) : NULL;
    const char *reason = node->in_count > OP_MAX_INPUTS ? "it has over 64 inputs" : NULL;
    for (int32_t i = 0; !reason && i < node->in_count; i++)
        reason = node->in[i] ? check_tensor(node->in[i], low_bit) : NULL;
    for (int32_t i = 0; !reason && i < node->out_count; i++)
        reason = check_tensor(node->out[i], NULL);
    return reason;
}

/* Even with an empty result, a node may have state to update or values to check. */
const char *op_validate(const plait_node *node)
{
    const ocl_op *op = op_of(node->op);
    if (!op)
        return "the operator is not implemented";
    const char *reason = check_operands(node);
    if (reason)
        return reason;
    const bool does_nothing = node->out_count == 1 && !plait_element_count(node->out[0]);
    if (does_nothing && op->role != OP_ALONE && !op->fault)
        return NULL;
    if (!op->takes_empty_inputs && has_empty_data(node))
        return "empty inputs are not implemented";
    return op->validate ? op->validate(node) : NULL;
}

static bool has_long_operand(const plait_node *node)
{
    for (int32_t i = 0; i < node->out_count; i++)
        if (node->out[i]->dtype == PLAIT_I64)
            return true;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->dtype == PLAIT_I64)
            return true;
    return false;
}

const char *op_validate_for(const plait_node *node, const kw_limits *limits,
                            const kw_features *features)
{
    enum { OTHER_ARGUMENTS = 4 };
    const ocl_op *op = op_of(node->op);
    if ((size_t)node->in_count + OTHER_ARGUMENTS > limits->arguments)
        return "it has more inputs than a kernel of this device can take";
    if (node->out_count && !plait_element_count(node->out[0]))
        return NULL;
    const char *reason = op->validate_for ? op->validate_for(node, limits) : NULL;
    if (reason || features->longs)
        return reason;
    const bool needs_longs = has_long_operand(node) || (op->widens && op->widens(node, features));
    return needs_longs ? "it needs 64-bit integers, which this device lacks" : NULL;
}
