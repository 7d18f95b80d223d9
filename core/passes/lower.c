#include "passes/routine.h"

#include "base/number.h"
#include "base/tree.h"
#include "ir/verify.h"
#include "ops/op.h"
#include "passes/states.h"

#include <stdlib.h>

enum { UNMAPPED = -1 };

/* One routine under construction. Its arrays are on the heap until it is finished. */
typedef struct lowerer {
    lowering *lowered;
    state_names *names;
    routine *routine;
    size_t tensor_room, node_room, initialiser_room;
    uint64_t *budget; /* How many more operators the module may expand to. */
} lowerer;

/* One expansion of a subgraph into the routine. */
typedef struct scope {
    int32_t graph;
    int32_t *map;               /* The routine's tensor for each of the subgraph's. */
    const routine_node *caller; /* NULL for the routine's own subgraph. */
} scope;

bool op_changes_input(plait_op op, int32_t input)
{
    const op_def *def = op_find(op);
    return def && !ir_is_control(op) && input < 64 && def->state_inputs >> input & 1;
}

static plait_status make_room(void *array, size_t *room, int32_t count, size_t item_bytes,
                              plait_error *err)
{
    if ((size_t)count < *room)
        return PLAIT_OK;
    void *items;
    memcpy(&items, array, sizeof items);
    *room = MAX(2 * *room, 64);
    if (*room > INT32_MAX || !(items = reallocarray(items, *room, item_bytes)))
        return out_of_memory(err);
    memcpy(array, &items, sizeof items);
    return PLAIT_OK;
}

static plait_status add_tensor(lowerer *self, const plait_tensor *declared, int32_t *index,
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

static plait_status add_node(lowerer *self, const routine_node *node, plait_error *err)
{
    routine *into = self->routine;
    PLAIT_TRY(make_room(&into->nodes, &self->node_room, into->node_count, sizeof *node, err));
    into->nodes[into->node_count++] = *node;
    into->most_operands =
        MAX(into->most_operands, node->in.count + node->out.count + node->intermediate.count);
    return PLAIT_OK;
}

static plait_status add_handle(lowerer *self, int32_t state, int32_t *index, plait_error *err)
{
    PLAIT_TRY(add_tensor(self, state_handle(self->lowered, state), index, err));
    self->routine->tensors[*index].fixed = self->routine->tensors[*index].declared;
    return PLAIT_OK;
}

/* A tensor that is read with nothing having written it is a variable, a constant, or empty. */
static plait_status add_source(lowerer *self, const plait_tensor *declared, int32_t *index,
                               plait_error *err)
{
    PLAIT_TRY(add_tensor(self, declared, index, err));
    routine_tensor *added = &self->routine->tensors[*index];
    if (declared->variable)
        return state_of_tensor(self->names, declared, &added->state, err);
    added->fixed = declared;
    return PLAIT_OK;
}

typedef plait_status tensor_adder(lowerer *, const plait_tensor *, int32_t *, plait_error *);

static plait_status map_list(lowerer *self, const scope *within, ir_list list, tensor_adder *add,
                             ir_list *mapped, plait_error *err)
{
    const ir_graph *graph = &self->lowered->module->graphs[within->graph];
    mapped->count = list.count;
    if (list.count)
        ARENA_NEW(&self->lowered->arena, mapped->at, (size_t)list.count, err);
    for (int32_t i = 0; i < list.count; i++) {
        const int32_t index = list.at[i];
        if (index >= 0 && within->map[index] == UNMAPPED)
            PLAIT_TRY(add(self, &graph->tensors[index], &within->map[index], err));
        mapped->at[i] = index < 0 ? index : within->map[index];
    }
    return PLAIT_OK;
}

/* Adds an assignment or a read of `handle` that is no operator of the file. */
static plait_status add_access(lowerer *self, const routine_node *beside, plait_op op,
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
    return add_node(self, &access, err);
}

/* Gives the node a variable in place of an input that it changes and that is none. A constant is
 * that variable's first value. Anything else is assigned to it on every run. */
static plait_status make_variable(lowerer *self, routine_node *node, int32_t *input,
                                  plait_error *err)
{
    routine *into = self->routine;
    const int32_t given = *input;
    const routine_tensor tensor = into->tensors[given];
    if (tensor.fixed) {
        PLAIT_TRY(add_tensor(self, tensor.declared, input, err));
        return state_of_tensor(self->names, tensor.declared, &into->tensors[*input].state, err);
    }
    int32_t state;
    PLAIT_TRY(state_unnamed(self->names, tensor.declared, &state, err));
    PLAIT_TRY(add_handle(self, state, input, err));
    if (given < into->in.count)
        into->changed_in[given] = state;
    return add_access(self, node, PLAIT_OP_ASSIGN_VARIABLE, *input, given, err);
}

static bool holds_handle(const routine *within, int32_t tensor)
{
    return within->tensors[tensor].declared->dtype == PLAIT_RESOURCE;
}

static plait_status lower_plain(lowerer *self, const scope *within, routine_node *node,
                                plait_error *err)
{
    const ir_node *source = node->source;
    PLAIT_TRY(map_list(self, within, source->out, add_tensor, &node->out, err));
    PLAIT_TRY(map_list(self, within, source->intermediate, add_source, &node->intermediate, err));
    uint64_t changed = 0;
    for (int32_t i = 0; i < node->in.count; i++) {
        int32_t *input = &node->in.at[i];
        if (*input < 0 || !op_changes_input(source->op, i) ||
            self->routine->tensors[*input].state != NO_STATE)
            continue;
        PLAIT_TRY(make_variable(self, node, input, err));
        changed |= UINT64_C(1) << i;
    }
    PLAIT_TRY(add_node(self, node, err));

    /* Later readers see the change. */
    for (; changed; changed &= changed - 1) {
        const int i = __builtin_ctzll(changed);
        int32_t *mapped = &within->map[source->in.at[i]];
        if (!holds_handle(self->routine, node->in.at[i])) {
            *mapped = node->in.at[i];
            continue;
        }
        PLAIT_TRY(add_tensor(self, self->routine->tensors[*mapped].declared, mapped, err));
        PLAIT_TRY(add_access(self, node, PLAIT_OP_READ_VARIABLE, node->in.at[i], *mapped, err));
    }
    return PLAIT_OK;
}

static plait_status lower_handle(lowerer *self, const scope *within, const ir_node *source,
                                 plait_error *err)
{
    const int32_t result = source->out.at[0];
    const plait_tensor *handle = &self->lowered->module->graphs[within->graph].tensors[result];
    int32_t state;
    PLAIT_TRY(state_of_handle(self->names, source, handle, &state, err));
    return add_handle(self, state, &within->map[result], err);
}

static plait_status lower_initialiser(lowerer *self, const ir_node *source, plait_error *err)
{
    ir_list *list = &self->routine->initialisers;
    PLAIT_TRY(make_room(&list->at, &self->initialiser_room, list->count, sizeof *list->at, err));
    list->at[list->count++] = source->attrs.subgraph[0];
    return PLAIT_OK;
}

static plait_status expand(lowerer *self, int32_t graph, const routine_node *caller, ir_list *in,
                           ir_list *out, plait_error *err);

static plait_status lower_call(lowerer *self, const scope *within, routine_node *call,
                               plait_error *err)
{
    PLAIT_TRY(expand(self, call->source->attrs.subgraph[0], call, &call->in, &call->out, err));
    for (int32_t i = 0; i < call->out.count; i++)
        within->map[call->source->out.at[i]] = call->out.at[i];
    return PLAIT_OK;
}

/* An inlined node follows its caller's rule, unless it has one by position. */
static config_rule rule_for(const config *settings, const scope *within, int32_t index, plait_op op)
{
    config_rule rule = config_rule_for(settings, within->graph, index, op);
    if (!within->caller)
        return rule;
    const config_rule outer = within->caller->rule;
    const config_rule general = config_rule_for(settings, -1, -1, within->caller->source->op);
    const bool by_position = rule.backend != config_rule_for(settings, -1, -1, op).backend;
    if (!rule.backend || (!by_position && outer.backend != general.backend))
        rule.backend = outer.backend;
    rule.keep_fp32 |= outer.keep_fp32;
    return rule;
}

static plait_status lower_node(lowerer *self, const scope *within, int32_t index, plait_error *err)
{
    const ir_node *source = &self->lowered->module->graphs[within->graph].nodes[index];
    routine_node node = { .source = source,
                          .graph = within->graph,
                          .index = index,
                          .position = within->caller ? within->caller->position : index,
                          .rule = rule_for(self->lowered->config, within, index, source->op) };
    if (!(*self->budget)--)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "with its calls inlined, the model has more operators than max_nodes");
    PLAIT_TRY(map_list(self, within, source->in, add_source, &node.in, err));
    switch (source->op) {
    case PLAIT_OP_CALL:
    case PLAIT_OP_STABLEHLO_COMPOSITE:
        return lower_call(self, within, &node, err);
    case PLAIT_OP_CALL_ONCE:
        return lower_initialiser(self, source, err);
    case PLAIT_OP_VAR_HANDLE:
    case PLAIT_OP_HASHTABLE:
        return lower_handle(self, within, source, err);
    default:
        return lower_plain(self, within, &node, err);
    }
}

static plait_status expand_scope(lowerer *self, const scope *within, ir_list *in, ir_list *out,
                                 plait_error *err)
{
    const ir_graph *graph = &self->lowered->module->graphs[within->graph];
    for (int32_t i = 0; i < graph->tensor_count; i++)
        within->map[i] = UNMAPPED;
    for (int32_t i = 0; within->caller && i < in->count; i++)
        within->map[graph->in.at[i]] = in->at[i];
    if (!within->caller)
        PLAIT_TRY(map_list(self, within, graph->in, add_tensor, in, err));
    for (int32_t i = 0; i < graph->node_count; i++)
        PLAIT_TRY(lower_node(self, within, i, err));
    return map_list(self, within, graph->out, add_source, out, err);
}

/* Appends a subgraph's nodes. `in` is a caller's arguments, or else receives the inputs. */
static plait_status expand(lowerer *self, int32_t graph, const routine_node *caller, ir_list *in,
                           ir_list *out, plait_error *err)
{
    const size_t tensors = (size_t)self->lowered->module->graphs[graph].tensor_count;
    const scope within = { graph, malloc((tensors + 1) * sizeof(int32_t)), caller };
    const plait_status status =
        within.map ? expand_scope(self, &within, in, out, err) : out_of_memory(err);
    free(within.map);
    return status;
}

static bool is_needed(const routine *within, const routine_node *node)
{
    const plait_op op = node->source->op;
    if (op == PLAIT_OP_ASSIGN_VARIABLE || op == PLAIT_OP_HASHTABLE_IMPORT || ir_subgraph_count(op))
        return true;
    for (int32_t i = 0; i < node->in.count; i++)
        if (op_changes_input(op, i) || (op == PLAIT_OP_CUSTOM && node->in.at[i] >= 0 &&
                                        (holds_handle(within, node->in.at[i]) ||
                                         within->tensors[node->in.at[i]].state != NO_STATE)))
            return true;
    for (int32_t i = 0; i < node->out.count; i++)
        if (within->tensors[node->out.at[i]].last_use >= 0)
            return true;
    return op == PLAIT_OP_CUSTOM && !node->out.count;
}

static void mark_uses(routine *within, ir_list list, int32_t position)
{
    for (int32_t i = 0; i < list.count; i++)
        if (list.at[i] >= 0)
            within->tensors[list.at[i]].last_use = position;
}

static void remove_dead_nodes(routine *self)
{
    mark_uses(self, self->out, 0);
    for (int32_t i = self->node_count - 1; i >= 0; i--) {
        if (is_needed(self, &self->nodes[i]))
            mark_uses(self, self->nodes[i].in, 0);
        else
            self->nodes[i].source = NULL;
    }
    int32_t kept = 0;
    for (int32_t i = 0; i < self->node_count; i++) {
        if (!self->nodes[i].source)
            continue;
        mark_uses(self, self->nodes[i].in, kept);
        self->nodes[kept++] = self->nodes[i];
    }
    self->node_count = kept;
    mark_uses(self, self->out, kept);
}

static void free_arrays(void *owner)
{
    routine *self = owner;
    free(self->tensors);
    free(self->nodes);
    free(self->initialisers.at);
}

/* Also lowers every subgraph that this one runs without inlining it. */
static plait_status lower_graph(lowerer self, int32_t graph, plait_error *err)
{
    lowering *lowered = self.lowered;
    if (lowered->routines[graph])
        return PLAIT_OK;
    const lowerer fresh = self;
    ARENA_NEW(&lowered->arena, self.routine, 1, err);
    routine *made = lowered->routines[graph] = self.routine;
    made->graph = graph;
    PLAIT_TRY(arena_adopt(&lowered->arena, made, free_arrays, err));
    const int32_t input_count = lowered->module->graphs[graph].in.count;
    ARENA_NEW(&lowered->arena, made->changed_in, (size_t)input_count, err);
    for (int32_t i = 0; i < input_count; i++)
        made->changed_in[i] = NO_STATE;
    PLAIT_TRY(expand(&self, graph, NULL, &made->in, &made->out, err));
    remove_dead_nodes(made);

    for (int32_t i = 0; i < made->initialisers.count; i++)
        PLAIT_TRY(lower_graph(fresh, made->initialisers.at[i], err));
    for (const routine_node *node = made->nodes; node != made->nodes + made->node_count; node++)
        for (int32_t i = 0; i < ir_subgraph_count(node->source->op); i++)
            PLAIT_TRY(lower_graph(fresh, node->source->attrs.subgraph[i], err));
    return PLAIT_OK;
}

plait_status lower_module(lowering *self, const ir_module *module, const config *settings,
                          plait_error *err)
{
    self->module = module;
    self->config = settings;
    self->last_constant_id = module->constant_count;
    ARENA_NEW(&self->arena, self->routines, (size_t)module->graph_count, err);
    state_names names = { .lowered = self };
    uint64_t budget = settings->max_nodes;
    const lowerer fresh = { .lowered = self, .names = &names, .budget = &budget };
    plait_status status = lower_graph(fresh, 0, err);
    for (int32_t i = 0; i < module->signature_count && !status; i++)
        status = lower_graph(fresh, module->signatures[i].graph, err);
    tree_forget(names.tree);
    return status;
}
