/* IF, WHILE, and the uses of a variable that need memory. */
#include "exec/machine.h"

#include "ir/tensor.h"
#include "passes/specialise.h"

/* The callee borrows the arguments. */
static plait_status call(machine *owner, frame *caller, const int32_t *arguments, int32_t graph,
                         frame **callee, plait_error *err)
{
    PLAIT_TRY(machine_callee(owner, graph, callee, err));
    const ir_list parameters = (*callee)->routine->in;
    for (int32_t i = 0; i < parameters.count; i++) {
        const live_tensor *argument;
        PLAIT_TRY(frame_find(owner, caller, arguments[i], &argument, err));
        live_tensor *parameter = &(*callee)->tensors.live[parameters.at[i]];
        *parameter = *argument;
        parameter->from_shapes = false;
    }
    return frame_run(owner, *callee, err);
}

static plait_status read_condition(machine *owner, frame *within, int32_t tensor, bool *holds,
                                   plait_error *err)
{
    const live_tensor *condition;
    PLAIT_TRY(frame_fetch(owner, within, tensor, &condition, err));
    if (live_count(condition) != 1)
        return plait_fail(err, PLAIT_BAD_MODEL, "its condition has the shape %s, not one element",
                          dims_to_text(condition->rank, condition->dim).text);
    *holds = *(const uint8_t *)condition->data != 0;
    return PLAIT_OK;
}

static plait_status run_if(machine *owner, frame *within, const routine_node *node,
                           plait_error *err)
{
    bool holds;
    frame *branch;
    PLAIT_TRY(read_condition(owner, within, node->in.at[0], &holds, err));
    PLAIT_TRY(
        call(owner, within, node->in.at + 1, node->source->attrs.subgraph[!holds], &branch, err));
    for (int32_t i = 0; i < node->out.count; i++) {
        const live_tensor *result;
        PLAIT_TRY(frame_find(owner, branch, branch->routine->out.at[i], &result, err));
        PLAIT_TRY(store_assign(&within->tensors, node->out.at[i], result, err));
    }
    return PLAIT_OK;
}

static bool is_in_place(const store *tensors, int32_t index, const live_tensor *result)
{
    const live_tensor *held = &tensors->live[index];
    return result->data == tensors->cells[index].own.data && result->data == held->data &&
           same_dims(result->rank, result->dim, held->rank, held->dim);
}

/* The loop's results hold what it carries. What the body passes on unchanged, or has updated in
 * place, is never copied. */
static plait_status carry(machine *owner, frame *within, const routine_node *loop, frame *body,
                          plait_error *err)
{
    for (int32_t i = 0; i < loop->out.count; i++) {
        const live_tensor *result;
        if (body->routine->out.at[i] == body->routine->in.at[i])
            continue;
        PLAIT_TRY(frame_find(owner, body, body->routine->out.at[i], &result, err));
        if (!is_in_place(&within->tensors, loop->out.at[i], result))
            PLAIT_TRY(store_assign(&within->tensors, loop->out.at[i], result, err));
    }
    return PLAIT_OK;
}

static plait_status enter_loop(machine *owner, frame *within, const routine_node *loop,
                               plait_error *err)
{
    for (int32_t i = 0; i < loop->in.count; i++) {
        const live_tensor *first;
        PLAIT_TRY(frame_find(owner, within, loop->in.at[i], &first, err));
        if (within->routine->tensors[loop->in.at[i]].state != NO_STATE)
            PLAIT_TRY(store_assign(&within->tensors, loop->out.at[i], first, err));
        else
            within->tensors.live[loop->out.at[i]] = *first;
        within->tensors.live[loop->out.at[i]].from_shapes = false;
    }
    return PLAIT_OK;
}

static plait_status run_body(machine *owner, frame *within, const routine_node *loop, frame **body,
                             plait_error *err)
{
    const int32_t graph = loop->source->attrs.subgraph[1];
    PLAIT_TRY(machine_callee(owner, graph, body, err));
    (*body)->loop.tensors = &within->tensors;
    (*body)->loop.carried = loop->out.at;
    const plait_status status = call(owner, within, loop->out.at, graph, body, err);
    (*body)->loop.tensors = NULL;
    return status;
}

static plait_status run_while(machine *owner, frame *within, const routine_node *node,
                              plait_error *err)
{
    const int32_t *subgraph = node->source->attrs.subgraph;
    PLAIT_TRY(enter_loop(owner, within, node, err));
    for (;;) {
        bool holds;
        frame *condition, *body;
        PLAIT_TRY(machine_check_stop(owner, err));
        PLAIT_TRY(call(owner, within, node->out.at, subgraph[0], &condition, err));
        PLAIT_TRY(read_condition(owner, condition, condition->routine->out.at[0], &holds, err));
        if (!holds)
            return PLAIT_OK;
        PLAIT_TRY(run_body(owner, within, node, &body, err));
        PLAIT_TRY(carry(owner, within, node, body, err));
    }
}

static plait_status run_access(machine *owner, frame *within, const routine_node *node,
                               plait_error *err)
{
    const live_tensor *handle, *value;
    int32_t state;
    PLAIT_TRY(frame_fetch(owner, within, node->in.at[0], &handle, err));
    PLAIT_TRY(resolve_handle(&owner->planner->lowered, handle, STATE_RESOURCE, &state, err));
    if (node->source->op == PLAIT_OP_ASSIGN_VARIABLE) {
        PLAIT_TRY(frame_find(owner, within, node->in.at[1], &value, err));
        PLAIT_TRY(store_assign(&owner->states, state, value, err));
        return live_keep_state(&owner->states.live[state], err);
    }
    value = &owner->states.live[state];
    if (within->routine->tensors[node->out.at[0]].declared->dtype != value->dtype)
        return plait_fail(err, PLAIT_BAD_MODEL, "its result must be %s",
                          plait_dtype_name(value->dtype));
    return store_assign(&within->tensors, node->out.at[0], value, err);
}

plait_status run_core_node(machine *owner, frame *within, const routine_node *node,
                           plait_error *err)
{
    switch (node->source->op) {
    case PLAIT_OP_IF:
        return run_if(owner, within, node, err);
    case PLAIT_OP_WHILE:
        return run_while(owner, within, node, err);
    case PLAIT_OP_ASSIGN_VARIABLE:
    case PLAIT_OP_READ_VARIABLE:
        return run_access(owner, within, node, err);
    default:
        return run_table_node(owner, within, node, err);
    }
}
