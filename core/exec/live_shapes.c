/* Shape inference at a cut, from the values of this run. */
#include "exec/machine.h"

#include "ops/op.h"
#include "passes/specialise.h"

/* Room for the operands of any node of a routine, so that a run allocates nothing. */
typedef struct shape_scratch {
    plait_tensor *tensors;
    plait_tensor **operands;
    const void **values;
    plait_constant *constants; /* The values again, for a custom operator's backend. */
} shape_scratch;

static plait_status open_scratch(frame *within, plait_error *err)
{
    const size_t count = (size_t)within->routine->most_operands;
    shape_scratch *scratch;
    ARENA_NEW(&within->arena, scratch, 1, err);
    ARENA_NEW(&within->arena, scratch->tensors, count, err);
    ARENA_NEW(&within->arena, scratch->operands, count, err);
    ARENA_NEW(&within->arena, scratch->values, count, err);
    ARENA_NEW(&within->arena, scratch->constants, count, err);
    within->scratch = scratch;
    return PLAIT_OK;
}

static plait_status describe_input(machine *owner, frame *within, const routine_node *node,
                                   int32_t i, plait_error *err)
{
    shape_scratch *scratch = within->scratch;
    scratch->operands[i] = NULL;
    scratch->values[i] = NULL;
    if (node->in.at[i] < 0)
        return PLAIT_OK;
    const routine_tensor *input = &within->routine->tensors[node->in.at[i]];
    const bool is_custom = node->source->op == PLAIT_OP_CUSTOM;
    const bool needs_value =
        is_custom || (i < 32 && op_find(node->source->op)->value_inputs >> i & 1);
    const live_tensor *live = NULL;
    if (needs_value || !input->fixed)
        PLAIT_TRY(frame_find(owner, within, node->in.at[i], &live, err));
    if (needs_value)
        PLAIT_TRY(live_to_host(live, err));
    scratch->tensors[i] = input->fixed ? *input->fixed : live_describe(live, input->declared);
    scratch->operands[i] = &scratch->tensors[i];
    scratch->values[i] = needs_value ? live->data : NULL;
    if (is_custom) {
        const plait_constant *stored = input->fixed ? input->fixed->constant : NULL;
        scratch->constants[i] =
            (plait_constant){ sizeof(plait_constant), live->data, live_bytes(live), live->dtype,
                              .id = stored ? stored->id : 0 };
        scratch->tensors[i].constant = &scratch->constants[i];
    }
    return PLAIT_OK;
}

plait_status infer_live_shapes(machine *owner, frame *within, const routine_node *node,
                               plait_error *err)
{
    if (!within->scratch)
        PLAIT_TRY(open_scratch(within, err));
    const shape_scratch *scratch = within->scratch;
    for (int32_t i = 0; i < node->in.count; i++)
        PLAIT_TRY(describe_input(owner, within, node, i, err));
    plait_tensor **results = scratch->operands + node->in.count;
    for (int32_t i = 0; i < node->out.count; i++) {
        results[i] = &scratch->tensors[node->in.count + i];
        *results[i] = *within->routine->tensors[node->out.at[i]].declared;
    }
    plait_node described = { .size = sizeof described,
                             .op = node->source->op,
                             .index = node->position,
                             .in_count = node->in.count,
                             .out_count = node->out.count,
                             .in = (const plait_tensor *const *)scratch->operands,
                             .out = (const plait_tensor *const *)results,
                             .attrs = &node->source->attrs };
    if (described.op == PLAIT_OP_CUSTOM
            ? infer_custom(&owner->planner->backends, &described, true, err)
            : op_infer(op_find(described.op), &(op_call){ &described, results, scratch->values },
                       err))
        return err->status = err->status == PLAIT_BAD_MODEL ? PLAIT_BAD_INPUT : err->status;
    for (int32_t i = 0; i < node->out.count; i++)
        within->tensors.live[node->out.at[i]] = live_like(results[i]);
    return PLAIT_OK;
}
