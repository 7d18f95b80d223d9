/* The plan, operator by operator: where each of the file's runs, and why. */
#include "api/report_plan.h"

#include <plait/graph.h>

/* What became of an operator. An inlined call is represented by its costliest node. */
typedef struct outcome {
    bool lowered; /* The routine has a node for it. */
    bool in_core; /* It is at a cut. */
    const draft_node *drafted;
    const plait_tensor *result;
    const placed_node *placed;
    int32_t partition, step;
    double macs, placed_macs;
} outcome;

/* By draft_node.number: the first step that lists the node, or -1. */
static plait_status find_steps(const stage *planned, int32_t **steps, arena *temporary,
                               plait_error *err)
{
    ARENA_NEW(temporary, *steps, (size_t)planned->node_count, err);
    memset(*steps, -1, (size_t)planned->node_count * sizeof **steps);
    for (int32_t p = 0; p < planned->partition_count; p++) {
        const partition *part = &planned->partitions[p];
        for (int32_t s = part->program.info.step_count - 1; s >= 0; s--) {
            const plait_step *step = program_step(&part->program, s);
            for (int32_t i = 0; i < step->node_count; i++)
                (*steps)[part->nodes[step->nodes[i]]->drafted->number] = s;
        }
    }
    return PLAIT_OK;
}

static plait_status record_stage(const shown_stage *shown, outcome *outcomes, arena *temporary,
                                 plait_error *err)
{
    const stage *planned = shown->runner->stage;
    int32_t *steps;
    PLAIT_TRY(find_steps(planned, &steps, temporary, err));
    for (const draft_node *node = planned->draft.first; node; node = node->next) {
        if (node->made)
            continue;
        outcome *own = &outcomes[node->source->position];
        const draft_node *running = report_running_node(node);
        const double macs = running ? draft_node_macs(node) : 0;
        own->macs += macs;
        own->result = node->node.out_count ? node->node.out[0] : own->result;
        if (own->placed && (!running || macs < own->placed_macs))
            continue;
        own->drafted = node;
        if (running) {
            own->placed = &planned->nodes[running->number];
            own->placed_macs = macs;
            own->partition = shown->first_partition + own->placed->partition;
            own->step = steps[running->number];
        }
    }
    if (planned->draft.exit == EXIT_CORE)
        outcomes[planned->draft.routine->nodes[planned->draft.end].position].in_core = true;
    return PLAIT_OK;
}

static const char *rule_of(const outcome *self)
{
    const config_choice *choice = self->placed ? self->placed->drafted->rule.backend : NULL;
    return choice ? choice->origin : NULL;
}

static const char *pattern_of(const outcome *self)
{
    const plait_node *running = self->placed ? &self->placed->drafted->node : NULL;
    return running && running->op != self->drafted->node.op ? plait_op_name(running->op) : NULL;
}

static void explain_placement(const outcome *self, bool automatic, char *text, size_t room)
{
    const placed_node *placed = self->placed;
    if (placed->cause == PLACED_BY_RULE)
        text_append(text, room, "by the rule '%s'", rule_of(self));
    else if (placed->cause == PLACED_BY_ESTIMATE)
        text_append(text, room, "estimated to be faster there");
    else if (placed->cause == PLACED_FOR_EMPTY_OPERAND)
        text_append(text, room, "it has an empty operand");
    else if (rule_of(self))
        text_append(text, room, "the rule '%s' could not be honoured", rule_of(self));
    else if (placed->refusals)
        text_append(text, room, "the first backend that took it");
    else
        text_append(text, room, automatic ? "the default backend" : "the first backend listed");
    for (const refusal *each = placed->refusals; each; each = each->next)
        text_append(text, room, "; not %s: %s", each->backend->name, each->reason);
    if (pattern_of(self))
        text_append(text, room, "; as part of a %s", pattern_of(self));
}

static bool belongs_to_core(const outcome *self, plait_op op)
{
    return self->in_core || op == PLAIT_OP_CALL_ONCE || op == PLAIT_OP_VAR_HANDLE ||
           op == PLAIT_OP_HASHTABLE;
}

static const char *explain_absence(const outcome *self, plait_op op)
{
    static const char *const by_fate[] = {
        [FATE_FOLDED] = "folded: its result is known before the run",
        [FATE_EMPTY] = "folded: its result is empty",
        [FATE_UNUSED] = "removed: nothing needs its result",
        [FATE_REPLACED] = "removed: it is undone by another operator",
        [FATE_EXPANDED] = "removed: it needs no work of its own",
        [FATE_CANCELLED] = "removed: it is undone by another operator",
    };
    if (belongs_to_core(self, op))
        return "the core runs control flow, tables, and changes of a variable's shape";
    if (self->drafted)
        return by_fate[self->drafted->fate];
    return self->lowered ? "planned during a run: shapes here depend on data"
                         : by_fate[FATE_UNUSED];
}

static void describe_placement(json report, const outcome *self, plait_op op, bool automatic)
{
    const placed_node *placed = self->placed;
    char reason[1024] = "";
    if (placed)
        explain_placement(self, automatic, reason, sizeof reason);
    const bool in_core = belongs_to_core(self, op);
    json_string(report, "backend", placed ? placed->backend->name : in_core ? "core" : NULL);
    json_string(report, "reason", placed ? reason : explain_absence(self, op));
    json_string(report, "rule", rule_of(self));
    const json declined = json_array(report, "declined");
    for (const refusal *each = placed ? placed->refusals : NULL; each; each = each->next) {
        const json item = json_object(declined, NULL);
        json_string(item, "backend", each->backend->name);
        json_string(item, "reason", each->reason);
    }
    json_string(report, "pattern", pattern_of(self));
    json_bool(report, "pending", self->lowered && !self->drafted && !in_core);
    json_index(report, "partition", placed ? self->partition : -1);
    json_index(report, "step", placed ? self->step : -1);
}

/* `writers` is by tensor: a position plus one. */
static void describe_operands(json report, const ir_graph *graph, const ir_node *node,
                              const outcome *self, const int32_t *writers)
{
    const plait_tensor *declared = node->out.count ? &graph->tensors[node->out.at[0]] : NULL;
    const plait_tensor *result = self->result && declared ? self->result : declared;
    const char *result_name = declared ? declared->name : "";
    json_string(report, "name", node->name ? node->name : result_name);
    json_integers(report, "shape", result ? result->dim : NULL, result ? (size_t)result->rank : 0);
    json_string(report, "dtype", result ? plait_dtype_name(result->dtype) : NULL);
    json_number(report, "macs", self->macs);
    const json from = json_array(report, "from");
    for (int32_t i = 0; i < node->in.count; i++)
        if (node->in.at[i] >= 0 && writers[node->in.at[i]])
            json_number(from, NULL, writers[node->in.at[i]] - 1);
}

static void describe_warnings(json root, const shown_stage *stages, const choices *from)
{
    const json list = json_array(root, "warnings");
    for (const shown_stage *each = stages; each; each = each->next) {
        const stage *planned = each->runner->stage;
        for (int32_t i = 0; i < planned->node_count; i++) {
            char warning[1024];
            if (stage_broken_rule(&planned->nodes[i], from, warning, sizeof warning))
                json_string(list, NULL, warning);
        }
    }
}

plait_status report_nodes(json root, const plait_session *session, const shown_stage *stages,
                          arena *temporary, plait_error *err)
{
    const routine *shown = session->entry->frame->routine;
    const ir_graph *graph = &session->model->module.graphs[shown->graph];
    const choices *from = &session->model->planner.choices;
    outcome *outcomes;
    int32_t *writers;
    ARENA_NEW(temporary, outcomes, (size_t)graph->node_count, err);
    ARENA_NEW(temporary, writers, (size_t)graph->tensor_count, err);
    for (int32_t i = 0; i < shown->node_count; i++)
        outcomes[shown->nodes[i].position].lowered = true;
    for (const shown_stage *each = stages; each && each->runner->stage->draft.routine == shown;
         each = each->next)
        PLAIT_TRY(record_stage(each, outcomes, temporary, err));

    const json list = json_array(root, "nodes");
    for (int32_t i = 0; i < graph->node_count; i++) {
        const ir_node *node = &graph->nodes[i];
        const json report = json_object(list, NULL);
        json_number(report, "index", i);
        json_string(report, "op", node->op_name);
        describe_placement(report, &outcomes[i], node->op, from->automatic);
        describe_operands(report, graph, node, &outcomes[i], writers);
        for (int32_t j = 0; j < node->out.count; j++)
            writers[node->out.at[j]] = i + 1;
    }
    describe_warnings(root, stages, from);
    return PLAIT_OK;
}
