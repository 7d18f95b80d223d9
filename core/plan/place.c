/* Placement by rule and by order. */
#include "ops/op.h"
#include "plan/missing.h"
#include "plan/stage.h"

const char *stage_refusal(const placed_node *node, const backend *by)
{
    for (const refusal *each = node->refusals; each; each = each->next)
        if (each->backend == by)
            return each->reason;
    return NULL;
}

plait_status stage_refuse(stage *self, placed_node *node, const backend *by, const char *reason,
                          plait_error *err)
{
    refusal **end = &node->refusals;
    while (*end)
        end = &(*end)->next;
    ARENA_NEW(&self->arena, *end, 1, err);
    **end = (refusal){ .backend = by, .reason = reason };
    if (node->backend == by)
        node->backend = NULL;
    return PLAIT_OK;
}

bool stage_broken_rule(const placed_node *node, const choices *from, char *text, size_t room)
{
    const draft_node *drafted = node->drafted;
    const backend *ruled = node->refusals ? choices_ruled(from, drafted->rule) : NULL;
    const char *reason = ruled ? stage_refusal(node, ruled) : NULL;
    if (reason)
        (void)snprintf(text, room, "the rule '%s' cannot be honoured for operator %d (%s): %s: %s",
                       drafted->rule.backend->origin, drafted->source->index,
                       drafted->source->source->op_name, ruled->name, reason);
    return reason != NULL;
}

/* An empty shape or list of axes is ordinary: it stands for a scalar, or for no axes. */
static bool has_empty_operand(const plait_node *node)
{
    const op_def *def = op_find(node->op);
    for (int32_t i = 0; def && i < node->in_count; i++)
        if (node->in[i] && !plait_element_count(node->in[i]) &&
            !(i < 32 && def->value_inputs >> i & 1))
            return true;
    for (int32_t i = 0; def && i < node->out_count; i++)
        if (!plait_element_count(node->out[i]))
            return true;
    return false;
}

/* Does nothing if the node has a backend already. */
static plait_status offer(stage *self, placed_node *node, backend *candidate, placement_cause cause,
                          plait_error *err)
{
    if (node->backend || !candidate || stage_refusal(node, candidate))
        return PLAIT_OK;
    const char *reason;
    PLAIT_TRY(choices_ask(candidate, &node->drafted->node, &reason, err));
    if (reason)
        return stage_refuse(self, node, candidate, reason, err);
    node->backend = candidate;
    node->cause = cause;
    return PLAIT_OK;
}

static plait_status offer_to_rule(stage *self, placed_node *node, const choices *from,
                                  plait_error *err)
{
    char broken[1024];
    PLAIT_TRY(offer(self, node, choices_ruled(from, node->drafted->rule), PLACED_BY_RULE, err));
    if (from->backends->config->strict && stage_broken_rule(node, from, broken, sizeof broken))
        return plait_fail(err, PLAIT_UNSUPPORTED, "%s", broken);
    return PLAIT_OK;
}

static plait_status place_node(stage *self, placed_node *node, const choices *from,
                               plait_error *err)
{
    if (node->drafted->node.op != PLAIT_OP_CUSTOM && has_empty_operand(&node->drafted->node))
        return offer(self, node, from->backends->reference, PLACED_FOR_EMPTY_OPERAND, err);
    PLAIT_TRY(offer_to_rule(self, node, from, err));
    for (int32_t i = 0; i < from->count; i++)
        PLAIT_TRY(offer(self, node, from->order[i], PLACED_BY_ORDER, err));
    return PLAIT_OK;
}

static plait_status report_missing(stage *self, const choices *from, plait_error *err)
{
    missing *list;
    ARENA_NEW(&self->arena, list, 1, err);
    for (const placed_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        struct missing_kind *kind = node->backend ? NULL : missing_add(list, node->drafted->source);
        for (const refusal *each = node->refusals; each; each = each->next)
            missing_explain(kind, each->backend->name, each->reason);
    }
    const bool may_fall_back = from->order[from->count - 1] == from->backends->reference;
    return missing_report(list, may_fall_back ? "" : ", and strict rules out the reference", err);
}

plait_status stage_place(stage *self, const choices *from, plait_error *err)
{
    bool complete = true;
    for (int32_t i = 0; i < self->node_count; i++) {
        if (!self->nodes[i].backend)
            PLAIT_TRY(place_node(self, &self->nodes[i], from, err));
        complete &= self->nodes[i].backend != NULL;
    }
    return complete ? PLAIT_OK : report_missing(self, from, err);
}
