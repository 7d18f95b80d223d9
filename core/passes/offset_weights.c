/* Dynamic range has no place for a zero point of the weights. Where float activations meet weights
 * that have one, or that are of a type that it lacks, the weights are dequantised first, so that
 * every backend sees a float product. */
#include "passes/lowerer.h"

#include "ops/op.h"
#include "semantics/operand.h"

static const plait_tensor *scaled_input(const lowerer *self, const routine_node *node, int32_t i)
{
    const plait_tensor *in =
        node->in.at[i] < 0 ? NULL : self->routine->tensors[node->in.at[i]].declared;
    return in && in->quant.count && !in->variable ? in : NULL;
}

/* Blockwise products subtract their zero points block by block. */
static bool is_offset(const plait_tensor *weights)
{
    if (weights->dtype == PLAIT_I16 || weights->dtype == PLAIT_U4)
        return true;
    if (weights->quant.block)
        return false;
    if (weights->dtype == PLAIT_U8)
        return !holds_int8_bits(weights);
    for (size_t i = 0; i < weights->quant.count; i++)
        if (weights->quant.zero_point[i])
            return true;
    return false;
}

static bool has_offset_weights(const lowerer *self, const routine_node *node)
{
    const op_def *def = op_find(node->source->op);
    if (!def || !def->macs || !node->out.count ||
        self->routine->tensors[node->out.at[0]].declared->dtype != PLAIT_F32)
        return false;
    for (int32_t i = 1; i < node->in.count; i++)
        if (scaled_input(self, node, i) && is_offset(scaled_input(self, node, i)))
            return true;
    return false;
}

static plait_status dequantise(lowerer *self, routine_node *node, int32_t input, plait_error *err)
{
    static const ir_node source = { PLAIT_OP_DEQUANTIZE, "DEQUANTIZE",
                                    .attrs.size = sizeof(plait_attrs) };
    plait_tensor *floats;
    ARENA_NEW(&self->lowered->arena, floats, 1, err);
    *floats = *scaled_input(self, node, input);
    floats->dtype = PLAIT_F32;
    floats->quant = (plait_quant){ 0 };
    floats->constant = NULL;
    const int32_t stored = node->in.at[input];
    PLAIT_TRY(lowerer_add_tensor(self, floats, &node->in.at[input], err));
    return lowerer_add_unary(self, node, &source, stored, node->in.at[input], err);
}

/* A recurrent cell's matrices must all have one type, so one zero point decides for them all. */
plait_status lowerer_dequantise_offset_weights(lowerer *self, routine_node *node, plait_error *err)
{
    if (!has_offset_weights(self, node))
        return PLAIT_OK;
    for (int32_t i = 1; i < node->in.count; i++)
        if (scaled_input(self, node, i))
            PLAIT_TRY(dequantise(self, node, i, err));
    return PLAIT_OK;
}
