/* Arithmetic on float16 and bfloat16 tensors is done in float32. A node reads float32 *twins* of
 * such inputs and writes twins of such results, with casts between. Where one such node feeds
 * another, the casts are dead, so the backends see and fuse an ordinary float32 graph. */
#include "passes/lowerer.h"

#include "semantics/op_traits.h"

static bool is_half(const lowerer *self, int32_t tensor)
{
    const dtype_set halves = DTYPE(PLAIT_F16) | DTYPE(PLAIT_BF16);
    return tensor >= 0 && dtype_is_in(self->routine->tensors[tensor].declared->dtype, halves);
}

static bool computes(plait_op op)
{
    switch (op) {
    case PLAIT_OP_CAST:
    case PLAIT_OP_DEQUANTIZE:
    case PLAIT_OP_QUANTIZE:
        return false;
    case PLAIT_OP_ARG_MAX:
    case PLAIT_OP_ARG_MIN:
    case PLAIT_OP_MAX_POOL_2D:
    case PLAIT_OP_REDUCE_MAX:
    case PLAIT_OP_REDUCE_MIN:
    case PLAIT_OP_SELECT:
    case PLAIT_OP_TOPK_V2:
        return true;
    default:
        return op_is_elementwise(op) || op_traits_of(op).accuracy != OP_EXACT;
    }
}

/* These work on any type, but should not come between two nodes that compute. */
static bool passes_values_on(plait_op op)
{
    return op == PLAIT_OP_RESHAPE || op == PLAIT_OP_SQUEEZE || op == PLAIT_OP_EXPAND_DIMS ||
           op == PLAIT_OP_TRANSPOSE || op == PLAIT_OP_PAD || op == PLAIT_OP_CONCATENATION ||
           op == PLAIT_OP_SLICE || op == PLAIT_OP_STRIDED_SLICE;
}

static bool is_to_widen(const lowerer *self, const routine_node *node)
{
    const plait_op op = node->source->op;
    for (int32_t i = 0; i < node->in.count; i++)
        if (op_changes_input(op, i))
            return false;
    if (!node->in.count || !is_half(self, node->in.at[0]))
        return node->out.count && is_half(self, node->out.at[0]) && computes(op);
    const routine_tensor *first = &self->routine->tensors[node->in.at[0]];
    return computes(op) || (passes_values_on(op) && first->twin);
}

static plait_status add_twin(lowerer *self, int32_t half, int32_t *twin, plait_error *err)
{
    plait_tensor *wide;
    ARENA_NEW(&self->lowered->arena, wide, 1, err);
    *wide = *self->routine->tensors[half].declared;
    wide->dtype = PLAIT_F32;
    wide->constant = NULL;
    wide->variable = false;
    return lowerer_add_tensor(self, wide, twin, err);
}

static plait_status add_cast(lowerer *self, const routine_node *beside, int32_t from, int32_t to,
                             plait_error *err)
{
    static const ir_node source = { PLAIT_OP_CAST, "CAST", .attrs.size = sizeof(plait_attrs) };
    return lowerer_add_unary(self, beside, &source, from, to, err);
}

/* A comparison reads rounded values, so that those which are equal as stored stay equal. */
static plait_status widen_input(lowerer *self, const routine_node *node, int32_t *input,
                                plait_error *err)
{
    const int32_t half = *input;
    const bool shares = self->routine->tensors[half].state == NO_STATE &&
                        op_traits_of(node->source->op).form != OP_COMPARISON;
    if (shares && self->routine->tensors[half].twin) {
        *input = self->routine->tensors[half].twin;
        return PLAIT_OK;
    }
    PLAIT_TRY(add_twin(self, half, input, err));
    if (shares)
        self->routine->tensors[half].twin = *input;
    return add_cast(self, node, half, *input, err);
}

plait_status lowerer_add_in_float32(lowerer *self, const routine_node *node, plait_error *err)
{
    if (!is_to_widen(self, node))
        return lowerer_add_node(self, node, err);
    for (int32_t i = 0; i < node->in.count; i++)
        if (is_half(self, node->in.at[i]))
            PLAIT_TRY(widen_input(self, node, &node->in.at[i], err));
    routine_node wide = *node;
    ARENA_NEW(&self->lowered->arena, wide.out.at, (size_t)node->out.count, err);
    for (int32_t i = 0; i < node->out.count; i++) {
        wide.out.at[i] = node->out.at[i];
        if (is_half(self, node->out.at[i])) {
            PLAIT_TRY(add_twin(self, node->out.at[i], &wide.out.at[i], err));
            self->routine->tensors[node->out.at[i]].twin = wide.out.at[i];
        }
    }
    PLAIT_TRY(lowerer_add_node(self, &wide, err));
    for (int32_t i = 0; i < node->out.count; i++)
        if (wide.out.at[i] != node->out.at[i])
            PLAIT_TRY(add_cast(self, node, wide.out.at[i], node->out.at[i], err));
    return PLAIT_OK;
}
