/* Walking a module's subgraphs to make routines of them. */
#include "passes/lowerer.h"

#include "base/tree.h"
#include "ir/verify.h"

#include <stdlib.h>

/* One expansion of a subgraph into the routine. */
typedef struct scope {
    int32_t graph;
    int32_t *map;               /* The routine's tensor for each of the subgraph's. */
    const routine_node *caller; /* NULL for the routine's own subgraph. */
} scope;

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

static plait_status lower_plain(lowerer *self, const scope *within, routine_node *node,
                                plait_error *err)
{
    const ir_node *source = node->source;
    PLAIT_TRY(map_list(self, within, source->out, lowerer_add_tensor, &node->out, err));
    PLAIT_TRY(
        map_list(self, within, source->intermediate, lowerer_add_source, &node->intermediate, err));
    PLAIT_TRY(lowerer_dequantise_offset_weights(self, node, err));
    PLAIT_TRY(lowerer_find_list_update(self, node, err));
    uint64_t changed = 0;
    for (int32_t i = 0; i < node->in.count; i++) {
        int32_t *input = &node->in.at[i];
        if (*input < 0 || !op_changes_input(source->op, i) ||
            self->routine->tensors[*input].state != NO_STATE)
            continue;
        PLAIT_TRY(lowerer_make_variable(self, node, input, err));
        changed |= UINT64_C(1) << i;
    }
    PLAIT_TRY(lowerer_add_in_float32(self, node, err));

    /* Later readers see the change. */
    for (; changed; changed &= changed - 1) {
        const int i = __builtin_ctzll(changed);
        int32_t *mapped = &within->map[source->in.at[i]];
        if (!routine_holds_handle(self->routine, node->in.at[i])) {
            *mapped = node->in.at[i];
            continue;
        }
        PLAIT_TRY(lowerer_add_tensor(self, self->routine->tensors[*mapped].declared, mapped, err));
        PLAIT_TRY(
            lowerer_add_access(self, node, PLAIT_OP_READ_VARIABLE, node->in.at[i], *mapped, err));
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
    return lowerer_add_handle(self, state, &within->map[result], err);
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
    if (within->caller && self->lowered->module->graphs[within->graph].is_decomposition) {
        node.graph = within->caller->graph;
        node.index = within->caller->index;
    }
    if (!(*self->budget)--)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "with its calls inlined, the model has more operators than max_nodes");
    PLAIT_TRY(map_list(self, within, source->in, lowerer_add_source, &node.in, err));
    switch (source->op) {
    case PLAIT_OP_CALL:
    case PLAIT_OP_STABLEHLO_COMPOSITE:
        return lower_call(self, within, &node, err);
    case PLAIT_OP_CALL_ONCE:
        return lowerer_add_initialiser(self, source->attrs.subgraph[0], err);
    case PLAIT_OP_VAR_HANDLE:
    case PLAIT_OP_HASHTABLE:
        return lower_handle(self, within, source, err);
    default:
        return lower_plain(self, within, &node, err);
    }
}

static plait_status keep_for_variants(lowerer *self, const scope *within, plait_error *err)
{
    arena *pool = &self->lowered->arena;
    routine *made = self->routine;
    const size_t tensors = (size_t)self->lowered->module->graphs[within->graph].tensor_count;
    made->original = made;
    made->lowered_count = made->node_count;
    made->lowered_nodes =
        arena_copy(pool, made->nodes, (size_t)made->node_count, sizeof *made->nodes);
    made->tensor_of = arena_copy(pool, within->map, tensors, sizeof *within->map);
    return made->lowered_nodes && made->tensor_of ? PLAIT_OK : out_of_memory(err);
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
        PLAIT_TRY(map_list(self, within, graph->in, lowerer_add_tensor, in, err));
    for (int32_t i = 0; i < graph->node_count; i++)
        PLAIT_TRY(lower_node(self, within, i, err));
    PLAIT_TRY(map_list(self, within, graph->out, lowerer_add_source, out, err));
    return within->caller ? PLAIT_OK : keep_for_variants(self, within, err);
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

/* Also lowers every subgraph that this one runs without inlining it. */
static plait_status lower_graph(lowerer self, int32_t graph, plait_error *err)
{
    lowering *lowered = self.lowered;
    if (lowered->routines[graph])
        return PLAIT_OK;
    const lowerer fresh = self;
    PLAIT_TRY(lowerer_begin(&self, graph, err));
    routine *made = self.routine;
    PLAIT_TRY(expand(&self, graph, NULL, &made->in, &made->out, err));
    routine_remove_dead_nodes(made);

    for (int32_t i = 0; i < made->initialisers.count; i++)
        PLAIT_TRY(lower_graph(fresh, made->initialisers.at[i], err));
    for (int32_t n = 0; n < made->node_count; n++) {
        const ir_node *source = made->nodes[n].source;
        for (int32_t i = 0; i < ir_subgraph_count(source->op); i++)
            PLAIT_TRY(lower_graph(fresh, source->attrs.subgraph[i], err));
    }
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
