#include "plan/missing.h"

#include "base/text.h"
#include "ir/verify.h"
#include "ops/op.h"

struct missing_kind *missing_add(missing *self, const routine_node *node)
{
    for (int32_t i = 0; i < self->kind_count; i++) {
        if (strcmp(self->kinds[i].first->source->op_name, node->source->op_name) == 0) {
            self->kinds[i].count++;
            return NULL;
        }
    }
    if (self->kind_count == MISSING_MAX_KINDS) {
        self->overflowed = true;
        return NULL;
    }
    struct missing_kind *kind = &self->kinds[self->kind_count++];
    *kind = (struct missing_kind){ .first = node, .count = 1 };
    if (node->source->advice)
        text_append(kind->why, sizeof kind->why, "%s", node->source->advice);
    return kind;
}

void missing_explain(struct missing_kind *kind, const char *backend_name, const char *reason)
{
    if (kind && !kind->first->source->advice)
        text_append(kind->why, sizeof kind->why, "%s%s: %s", kind->why[0] ? "; " : "", backend_name,
                    reason);
}

static void describe_kind(const struct missing_kind *kind, const struct missing_kind *previous,
                          char *text, size_t room)
{
    text_append(text, room, "\n  %.80s, operator %d", kind->first->source->op_name,
                kind->first->index);
    if (kind->first->graph)
        text_append(text, room, " of subgraph %d", kind->first->graph);
    if (kind->count > 1)
        text_append(text, room, " and %d more", kind->count - 1);
    const bool repeats = previous && strcmp(previous->why, kind->why) == 0;
    text_append(text, room, ": %s", repeats ? "likewise" : kind->why);
}

/* The names come first, so that they survive if the message is cut short. */
plait_status missing_report(const missing *self, const char *hint, plait_error *err)
{
    if (!self->kind_count)
        return PLAIT_OK;
    (void)plait_fail(err, PLAIT_UNSUPPORTED, "no backend can run");
    char *text = err->message;
    for (int32_t i = 0; i < self->kind_count; i++)
        text_append(text, sizeof err->message, "%s %.80s", i ? "," : "",
                    self->kinds[i].first->source->op_name);
    text_append(text, sizeof err->message, "%s%s", self->overflowed ? " and others" : "", hint);
    for (int32_t i = 0; i < self->kind_count; i++)
        describe_kind(&self->kinds[i], i ? &self->kinds[i - 1] : NULL, text, sizeof err->message);
    return PLAIT_UNSUPPORTED;
}

typedef struct survey {
    const lowering *lowered;
    const choices *from;
    arena arena;
    bool *visited;
    missing *found; /* Made on first need, since it is large. */
} survey;

static plait_status declared_node(survey *self, const routine *within, const routine_node *source,
                                  plait_node *node, plait_error *err)
{
    const plait_tensor **operands;
    ARENA_NEW(&self->arena, operands, (size_t)source->in.count + (size_t)source->out.count, err);
    for (int32_t i = 0; i < source->in.count; i++)
        operands[i] = source->in.at[i] < 0 ? NULL : within->tensors[source->in.at[i]].declared;
    for (int32_t i = 0; i < source->out.count; i++)
        operands[source->in.count + i] = within->tensors[source->out.at[i]].declared;
    *node = (plait_node){ .size = sizeof *node,
                          .op = PLAIT_OP_CUSTOM,
                          .index = source->position,
                          .in_count = source->in.count,
                          .out_count = source->out.count,
                          .in = operands,
                          .out = operands + source->in.count,
                          .attrs = &source->source->attrs };
    return PLAIT_OK;
}

static plait_status is_supplied(survey *self, const routine *within, const routine_node *source,
                                bool *supplied, plait_error *err)
{
    plait_node node;
    PLAIT_TRY(declared_node(self, within, source, &node, err));
    const backend *ruled = choices_ruled(self->from, source->rule);
    *supplied = ruled && !backend_validate(ruled, &node);
    for (int32_t i = 0; i < self->from->count && !*supplied; i++) {
        const char *reason;
        PLAIT_TRY(choices_ask(self->from->order[i], &node, &reason, err));
        *supplied = !reason;
    }
    return PLAIT_OK;
}

static bool is_defined(plait_op op)
{
    return op_find(op) || ir_is_control(op);
}

static plait_status survey_node(survey *self, const routine *within, const routine_node *node,
                                plait_error *err)
{
    const plait_op op = node->source->op;
    bool supplied = is_defined(op) || node->source->macro;
    if (op == PLAIT_OP_CUSTOM && !supplied)
        PLAIT_TRY(is_supplied(self, within, node, &supplied, err));
    if (supplied)
        return PLAIT_OK;
    if (!self->found)
        ARENA_NEW(&self->arena, self->found, 1, err);
    missing_explain(missing_add(self->found, node), "plait",
                    op == PLAIT_OP_CUSTOM ? "no backend in use supplies this custom operator"
                                          : "it is not implemented");
    return PLAIT_OK;
}

static plait_status survey_routine(survey *self, const routine *within, plait_error *err)
{
    if (self->visited[within->graph])
        return PLAIT_OK;
    self->visited[within->graph] = true;
    routine *const *routines = self->lowered->routines;
    for (int32_t i = 0; i < within->initialisers.count; i++)
        PLAIT_TRY(survey_routine(self, routines[within->initialisers.at[i]], err));
    for (int32_t i = 0; i < within->node_count; i++) {
        const ir_node *source = within->nodes[i].source;
        PLAIT_TRY(survey_node(self, within, &within->nodes[i], err));
        for (int32_t j = 0; j < ir_subgraph_count(source->op); j++)
            PLAIT_TRY(survey_routine(self, routines[source->attrs.subgraph[j]], err));
    }
    return PLAIT_OK;
}

plait_status missing_check(const lowering *lowered, const routine *entry, const choices *from,
                           plait_error *err)
{
    survey self = { .lowered = lowered, .from = from };
    self.visited = arena_alloc(&self.arena, (size_t)lowered->module->graph_count, sizeof(bool));
    plait_status status = self.visited ? survey_routine(&self, entry, err) : out_of_memory(err);
    if (!status && self.found)
        status = missing_report(self.found, "", err);
    arena_release(&self.arena);
    return status;
}
