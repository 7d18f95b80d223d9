#include "simd/fusion/fusion.h"

#include "common/movement.h"
#include "semantics/operand.h"

enum { MOST_DEFERRED_DEPTH = 24 }; /* It bounds the recursion through deferred nodes. */

/* A variable may change before a node that has been put off reads it. */
static bool reads_variable(const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->variable)
            return true;
    return false;
}

static void defer(cpu_builder *builder, const plait_node *node, cpu_node_use *use)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && cpu_is_deferred(builder, node->in[i])) {
            const int32_t producer = cpu_producer_position(builder, node->in[i]);
            use->depth = MAX(use->depth, builder->fusion->nodes[producer].depth + 1);
        }
    if (use->depth < MOST_DEFERRED_DEPTH && !reads_variable(node) &&
        !cpu_is_bound(builder, node->out[0]))
        use->state = CPU_DEFERRED;
}

static void absorb_pad(cpu_builder *builder, const plait_tensor *y, cpu_fused *fused)
{
    const plait_node *pad = cpu_producer(builder, y);
    if (!pad || pad->op != PLAIT_OP_PAD || plait_optional(pad, 2) ||
        !constant_values(pad).complete || cpu_use_count(builder, y) != 1)
        return;
    const plait_tensor *x = pad->in[0];
    if (x->variable || x->dim[0] != y->dim[0] || x->dim[3] != y->dim[3] ||
        quant_zero(x, 0) != quant_zero(y, 0) || quant_scale(x, 0) != quant_scale(y, 0))
        return;
    const pad_amounts amounts = pad_amounts_of(pad, constant_values(pad).of);
    fused->unpadded = x;
    fused->pad_top = amounts.before[1];
    fused->pad_left = amounts.before[2];
    cpu_absorb(builder, pad);
}

/* The node that alone reads the last result and keeps its shape, if no other has absorbed it. */
static const plait_node *next_node(const cpu_builder *builder, const cpu_fused *fused)
{
    const plait_node *next = cpu_sole_reader(builder, fused->y);
    if (!next || cpu_use_count(builder, fused->y) != 1 || next->out_count != 1 ||
        !same_shape(next->out[0], fused->y))
        return NULL;
    const int32_t position = cpu_producer_position(builder, next->out[0]);
    return builder->fusion->nodes[position].state == CPU_WAITING ? next : NULL;
}

static void absorb_next(cpu_builder *builder, const plait_node *next, cpu_fused *fused)
{
    cpu_absorb(builder, next);
    fused->y = next->out[0];
}

/* Of two layers that meet in an ADD, the later one gets the chance. */
static void absorb_residual(cpu_builder *builder, const cpu_op *const *ops, const plait_node *node,
                            cpu_fused *fused)
{
    const plait_node *add = next_node(builder, fused);
    if (!add || add->op != PLAIT_OP_ADD || !activation_is_clamp(add->attrs->activation) ||
        node->attrs->activation != PLAIT_ACT_NONE)
        return;
    const plait_tensor *other = add->in[0] == fused->y ? add->in[1] : add->in[0];
    if (other->variable || !same_shape(other, fused->y))
        return;
    if (cpu_producer_position(builder, other) > builder->fusion->current &&
        (ops[cpu_producer(builder, other)->op]->epilogue || reads_variable(node)))
        return;
    fused->residual = other;
    fused->clamp = activation_range(add->attrs->activation);
    absorb_next(builder, add, fused);
}

static plait_activation clamp_of(const plait_node *node)
{
    switch (node->op) {
    case PLAIT_OP_RELU:
        return PLAIT_ACT_RELU;
    case PLAIT_OP_RELU6:
        return PLAIT_ACT_RELU6;
    case PLAIT_OP_RELU_N1_TO_1:
        return PLAIT_ACT_RELU_N1_TO_1;
    default:
        return PLAIT_ACT_NONE;
    }
}

static void absorb_clamps(cpu_builder *builder, cpu_fused *fused)
{
    for (const plait_node *next; (next = next_node(builder, fused)) && clamp_of(next);) {
        const float_range range = activation_range(clamp_of(next));
        fused->clamp =
            (float_range){ fmaxf(fused->clamp.min, range.min), fminf(fused->clamp.max, range.max) };
        absorb_next(builder, next, fused);
    }
}

static bool is_channel_constant(const plait_tensor *slopes, const plait_tensor *y)
{
    const size_t count = plait_element_count(slopes);
    return slopes->constant && (count == 1 || (count == axis_split_of(y, -1).length &&
                                               count == axis_split_of(slopes, -1).length));
}

static void absorb_slope(cpu_builder *builder, cpu_fused *fused)
{
    const plait_node *next = next_node(builder, fused);
    if (!next)
        return;
    const bool prelu = next->op == PLAIT_OP_PRELU && next->in[0] == fused->y &&
                       is_channel_constant(next->in[1], fused->y);
    if (prelu || next->op == PLAIT_OP_LEAKY_RELU) {
        fused->slope = next;
        absorb_next(builder, next, fused);
    }
}

plait_status cpu_fuse(cpu_builder *builder, const cpu_op *const *ops)
{
    PLAIT_TRY(cpu_find_uses(builder));
    for (int32_t i = 0; i < builder->partition->node_count; i++) {
        const plait_node *node = builder->partition->nodes[i];
        const cpu_op *op = ops[node->op];
        cpu_node_use *use = &builder->fusion->nodes[i];
        if (use->state == CPU_ABSORBED)
            continue;
        builder->fusion->current = i;
        cpu_turn_to(builder, node);
        if (op->defers && op->defers(node))
            defer(builder, node, use);
        if (op->takes_pad && op->takes_pad(node))
            absorb_pad(builder, node->in[0], &use->fused);
        const unsigned room = op->epilogue ? op->epilogue(builder, node) : 0;
        if (room & CPU_FUSES_RESIDUAL)
            absorb_residual(builder, ops, node, &use->fused);
        if (room & CPU_FUSES_CLAMPS)
            absorb_clamps(builder, &use->fused);
        if (room & CPU_FUSES_SLOPE)
            absorb_slope(builder, &use->fused);
    }
    return PLAIT_OK;
}
