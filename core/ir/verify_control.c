/* The operands of control flow and resources, which the core runs and core/ops does not define. */
#include "ir/verify.h"

#include "base/number.h"

#include <stdlib.h>

typedef struct call_site {
    const ir_module *module;
    const ir_graph *graph;
    const ir_node *node;
} call_site;

static plait_status match_types(const call_site *site, ir_list ours, const ir_graph *callee,
                                ir_list theirs, const char *what, plait_error *err)
{
    if (ours.count != theirs.count)
        return plait_fail(err, PLAIT_BAD_MODEL, "its subgraph has %d %ss, not %d", theirs.count,
                          what, ours.count);
    for (int32_t i = 0; i < ours.count && !site->module->types_come_late; i++) {
        const plait_dtype wanted = site->graph->tensors[ours.at[i]].dtype;
        const plait_dtype found = callee->tensors[theirs.at[i]].dtype;
        if (wanted != found)
            return plait_fail(err, PLAIT_BAD_MODEL, "%s %d of its subgraph is %s, not %s", what, i,
                              plait_dtype_name(found), plait_dtype_name(wanted));
    }
    return PLAIT_OK;
}

static const ir_graph *callee_of(const call_site *site, int which)
{
    return &site->module->graphs[site->node->attrs.subgraph[which]];
}

static plait_status match_callee(const call_site *site, int which, ir_list arguments,
                                 plait_error *err)
{
    const ir_graph *callee = callee_of(site, which);
    PLAIT_TRY(match_types(site, arguments, callee, callee->in, "input", err));
    return match_types(site, site->node->out, callee, callee->out, "output", err);
}

static plait_status verify_call(const call_site *site, plait_error *err)
{
    return match_callee(site, 0, site->node->in, err);
}

static plait_status verify_if(const call_site *site, plait_error *err)
{
    const ir_list in = site->node->in;
    if (!in.count || site->graph->tensors[in.at[0]].dtype != PLAIT_BOOL)
        return plait_fail(err, PLAIT_BAD_MODEL, "its first input must be a bool");
    const ir_list arguments = { in.count - 1, in.at + 1 };
    PLAIT_TRY(match_callee(site, 0, arguments, err));
    return match_callee(site, 1, arguments, err);
}

static plait_status verify_while(const call_site *site, plait_error *err)
{
    const ir_graph *condition = callee_of(site, 0), *body = callee_of(site, 1);
    if (condition->out.count != 1 || condition->tensors[condition->out.at[0]].dtype != PLAIT_BOOL)
        return plait_fail(err, PLAIT_BAD_MODEL, "its condition must give one bool");
    PLAIT_TRY(match_types(site, site->node->in, condition, condition->in, "input", err));
    PLAIT_TRY(match_types(site, site->node->in, body, body->out, "output", err));
    return match_callee(site, 1, site->node->in, err);
}

/* In `in` and `out`, R is a resource and T any other tensor. */
static const struct control_rule {
    int32_t subgraphs;
    plait_status (*verify)(const call_site *site, plait_error *err);
    const char *in, *out;
} rules[PLAIT_OP_COUNT] = {
    [PLAIT_OP_IF] = { 2, verify_if, NULL, NULL },
    [PLAIT_OP_WHILE] = { 2, verify_while, NULL, NULL },
    [PLAIT_OP_CALL] = { 1, verify_call, NULL, NULL },
    [PLAIT_OP_STABLEHLO_COMPOSITE] = { 1, verify_call, NULL, NULL },
    [PLAIT_OP_CALL_ONCE] = { 1, verify_call, "", "" },
    [PLAIT_OP_VAR_HANDLE] = { 0, NULL, "", "R" },
    [PLAIT_OP_READ_VARIABLE] = { 0, NULL, "R", "T" },
    [PLAIT_OP_ASSIGN_VARIABLE] = { 0, NULL, "RT", "" },
    [PLAIT_OP_HASHTABLE] = { 0, NULL, "", "R" },
    [PLAIT_OP_HASHTABLE_FIND] = { 0, NULL, "RTT", "T" },
    [PLAIT_OP_HASHTABLE_IMPORT] = { 0, NULL, "RTT", "" },
    [PLAIT_OP_HASHTABLE_SIZE] = { 0, NULL, "R", "T" },
};

bool ir_is_control(plait_op op)
{
    return rules[op].verify || rules[op].in;
}

int32_t ir_subgraph_count(plait_op op)
{
    return rules[op].subgraphs;
}

/* With no `kinds`, there may be any number of operands and none is a resource. */
static plait_status verify_kinds(const ir_graph *graph, ir_list list, const char *kinds,
                                 const char *role, plait_error *err)
{
    if (kinds && (size_t)list.count != strlen(kinds))
        return plait_fail(err, PLAIT_BAD_MODEL, "it has %d %ss, and takes %zu", list.count, role,
                          strlen(kinds));
    for (int32_t i = 0; i < list.count; i++) {
        const bool wanted = kinds && kinds[i] == 'R';
        if (list.at[i] >= 0 && wanted != (graph->tensors[list.at[i]].dtype == PLAIT_RESOURCE))
            return plait_fail(err, PLAIT_BAD_MODEL, "%s %d must %sbe a resource", role, i,
                              wanted ? "" : "not ");
    }
    return PLAIT_OK;
}

plait_status verify_control_node(const ir_module *module, const ir_graph *graph,
                                 const ir_node *node, plait_error *err)
{
    const struct control_rule *rule = &rules[node->op];
    for (int32_t i = 0; ir_is_control(node->op) && i < node->in.count; i++)
        if (node->in.at[i] < 0)
            return plait_fail(err, PLAIT_BAD_MODEL, "input %d is absent", i);
    for (int32_t i = 0; i < rule->subgraphs; i++)
        if (node->attrs.subgraph[i] < 0 || node->attrs.subgraph[i] >= module->graph_count)
            return plait_fail(err, PLAIT_BAD_MODEL, "it calls subgraph %d, but there are only %d",
                              node->attrs.subgraph[i], module->graph_count);
    if (node->op != PLAIT_OP_CUSTOM && (rule->in || !rule->verify)) {
        PLAIT_TRY(verify_kinds(graph, node->in, rule->in, "input", err));
        PLAIT_TRY(verify_kinds(graph, node->out, rule->out, "output", err));
    }
    return rule->verify ? rule->verify(&(call_site){ module, graph, node }, err) : PLAIT_OK;
}

enum { UNVISITED, VISITING = -1 };

/* levels[index] becomes 1 for a subgraph that calls none, else one more than its deepest callee.
 * `allowed` is how many levels may lie below it. */
static plait_status measure(const ir_module *module, int32_t index, uint64_t allowed,
                            int32_t *levels, plait_error *err)
{
    const ir_graph *graph = &module->graphs[index];
    int32_t below = 0;
    levels[index] = VISITING;
    for (int32_t n = 0; n < graph->node_count; n++) {
        const ir_node *node = &graph->nodes[n];
        for (int32_t i = 0; i < ir_subgraph_count(node->op); i++) {
            const int32_t callee = node->attrs.subgraph[i];
            if (levels[callee] == VISITING)
                return plait_fail(err, PLAIT_BAD_MODEL, "subgraph %d is recursive", callee);
            if (levels[callee] == UNVISITED && allowed)
                PLAIT_TRY(measure(module, callee, allowed - 1, levels, err));
            if (!allowed || (uint64_t)levels[callee] > allowed)
                return plait_fail(err, PLAIT_OVER_LIMIT, "subgraphs nest deeper than max_nesting");
            below = MAX(below, levels[callee]);
        }
    }
    levels[index] = below + 1;
    return PLAIT_OK;
}

plait_status verify_nesting(const ir_module *module, uint64_t max_nesting, plait_error *err)
{
    int32_t *levels = calloc((size_t)module->graph_count, sizeof *levels);
    plait_status status = levels ? PLAIT_OK : out_of_memory(err);
    for (int32_t i = 0; i < module->graph_count && !status; i++)
        if (levels[i] == UNVISITED)
            status = measure(module, i, max_nesting, levels, err);
    free(levels);
    return status;
}
