#include "passes/lowerer.h"

#include "base/number.h"

#include <stdlib.h>

static void free_arrays(void *owner)
{
    routine *self = owner;
    free(self->tensors);
    free(self->nodes);
    free(self->initialisers.at);
}

plait_status lowerer_begin(lowerer *self, int32_t graph, plait_error *err)
{
    lowering *lowered = self->lowered;
    ARENA_NEW(&lowered->arena, self->routine, 1, err);
    routine *made = lowered->routines[graph] = self->routine;
    made->graph = graph;
    PLAIT_TRY(arena_adopt(&lowered->arena, made, free_arrays, err));
    const int32_t input_count = lowered->module->graphs[graph].in.count;
    ARENA_NEW(&lowered->arena, made->changed_in, (size_t)input_count, err);
    for (int32_t i = 0; i < input_count; i++)
        made->changed_in[i] = NO_STATE;
    return PLAIT_OK;
}

static plait_status make_room(void *array, size_t *room, int32_t count, size_t item_bytes,
                              plait_error *err)
{
    if ((size_t)count < *room)
        return PLAIT_OK;
    void *items;
    memcpy(&items, array, sizeof items);
    *room = MAX(2 * *room, 64);
    if (*room > MIN(INT32_MAX, SIZE_MAX / item_bytes) ||
        !(items = realloc(items, *room * item_bytes)))
        return out_of_memory(err);
    memcpy(array, &items, sizeof items);
    return PLAIT_OK;
}

plait_status lowerer_add_tensor(lowerer *self, const plait_tensor *declared, int32_t *index,
                                plait_error *err)
{
    routine *into = self->routine;
    if (!declared)
        return out_of_memory(err);
    PLAIT_TRY(make_room(&into->tensors, &self->tensor_room, into->tensor_count,
                        sizeof *into->tensors, err));
    *index = into->tensor_count++;
    into->tensors[*index] =
        (routine_tensor){ .declared = declared, .state = NO_STATE, .last_use = -1 };
    return PLAIT_OK;
}

plait_status lowerer_add_node(lowerer *self, const routine_node *node, plait_error *err)
{
    routine *into = self->routine;
    PLAIT_TRY(make_room(&into->nodes, &self->node_room, into->node_count, sizeof *node, err));
    into->nodes[into->node_count++] = *node;
    into->most_operands =
        MAX(into->most_operands, node->in.count + node->out.count + node->intermediate.count);
    return PLAIT_OK;
}

plait_status lowerer_add_handle(lowerer *self, int32_t state, int32_t *index, plait_error *err)
{
    PLAIT_TRY(lowerer_add_tensor(self, state_handle(self->lowered, state), index, err));
    self->routine->tensors[*index].fixed = self->routine->tensors[*index].declared;
    return PLAIT_OK;
}

plait_status lowerer_add_source(lowerer *self, const plait_tensor *declared, int32_t *index,
                                plait_error *err)
{
    PLAIT_TRY(lowerer_add_tensor(self, declared, index, err));
    routine_tensor *added = &self->routine->tensors[*index];
    if (declared->variable)
        return state_of_tensor(self->names, declared, &added->state, err);
    added->fixed = declared;
    return PLAIT_OK;
}

plait_status lowerer_add_unary(lowerer *self, const routine_node *beside, const ir_node *source,
                               int32_t from, int32_t to, plait_error *err)
{
    int32_t *operands;
    ARENA_NEW(&self->lowered->arena, operands, 2, err);
    operands[0] = from;
    operands[1] = to;
    routine_node added = *beside;
    added.source = source;
    added.in = (ir_list){ 1, &operands[0] };
    added.out = (ir_list){ 1, &operands[1] };
    added.intermediate.count = 0;
    return lowerer_add_node(self, &added, err);
}

plait_status lowerer_add_access(lowerer *self, const routine_node *beside, plait_op op,
                                int32_t handle, int32_t value, plait_error *err)
{
    static const ir_node assign = { PLAIT_OP_ASSIGN_VARIABLE, "ASSIGN_VARIABLE",
                                    .attrs.size = sizeof(plait_attrs) };
    static const ir_node read = { PLAIT_OP_READ_VARIABLE, "READ_VARIABLE",
                                  .attrs.size = sizeof(plait_attrs) };
    int32_t *operands =
        arena_copy(&self->lowered->arena, (int32_t[]){ handle, value }, 2, sizeof(int32_t));
    if (!operands)
        return out_of_memory(err);
    const bool reads = op == PLAIT_OP_READ_VARIABLE;
    routine_node access = *beside;
    access.source = reads ? &read : &assign;
    access.in = (ir_list){ reads ? 1 : 2, operands };
    access.out = (ir_list){ reads ? 1 : 0, operands + 1 };
    access.intermediate.count = 0;
    return lowerer_add_node(self, &access, err);
}

plait_status lowerer_make_variable(lowerer *self, routine_node *node, int32_t *input,
                                   plait_error *err)
{
    routine *into = self->routine;
    const int32_t given = *input;
    const routine_tensor tensor = into->tensors[given];
    if (tensor.fixed) {
        PLAIT_TRY(lowerer_add_tensor(self, tensor.declared, input, err));
        return state_of_tensor(self->names, tensor.declared, &into->tensors[*input].state, err);
    }
    int32_t state;
    PLAIT_TRY(state_unnamed(self->names, tensor.declared, &state, err));
    PLAIT_TRY(lowerer_add_handle(self, state, input, err));
    if (given < into->in.count)
        into->changed_in[given] = state;
    return lowerer_add_access(self, node, PLAIT_OP_ASSIGN_VARIABLE, *input, given, err);
}

plait_status lowerer_add_initialiser(lowerer *self, int32_t graph, plait_error *err)
{
    ir_list *list = &self->routine->initialisers;
    PLAIT_TRY(make_room(&list->at, &self->initialiser_room, list->count, sizeof *list->at, err));
    list->at[list->count++] = graph;
    return PLAIT_OK;
}
