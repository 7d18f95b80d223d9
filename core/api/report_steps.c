#include "api/report_steps.h"

#include <plait/graph.h>

#include <stdlib.h>

typedef struct member {
    int32_t position;
    struct member *next;
} member;

const draft_node *report_running_node(const draft_node *node)
{
    while (node->fate == FATE_REPLACED && node->replacement)
        node = node->replacement;
    return node->fate == FATE_RUNS ? node : NULL;
}

/* A node that a pass made also stands for its last member, so that none goes without a position. */
plait_status member_index_build(member_index *self, const stage *planned, arena *pool,
                                plait_error *err)
{
    size_t count = 0;
    ARENA_NEW(pool, self->members, (size_t)planned->node_count, err);
    ARENA_NEW(pool, self->listed, (size_t)planned->node_count, err);
    for (const draft_node *node = planned->draft.first; node; node = node->next) {
        const draft_node *running = report_running_node(node);
        member *added;
        if (!running)
            continue;
        ARENA_NEW(pool, added, 1, err);
        *added = (member){ node->source->position, self->members[running->number] };
        self->members[running->number] = added;
        count++;
    }
    ARENA_NEW(pool, self->scratch, count, err);
    return PLAIT_OK;
}

static int ascending(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static const draft_node *node_at(const partition *part, const plait_step *step, int32_t i)
{
    return part->nodes[step ? step->nodes[i] : i]->drafted;
}

static void report_positions(json report, member_index *index, const partition *part,
                             const plait_step *step)
{
    const int32_t count = step ? step->node_count : part->node_count;
    size_t found = 0, kept = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t number = node_at(part, step, i)->number;
        for (const member *each = index->members[number]; each && !index->listed[number];
             each = each->next)
            index->scratch[found++] = each->position;
        index->listed[number] = true;
    }
    for (int32_t i = 0; i < count; i++)
        index->listed[node_at(part, step, i)->number] = false;
    qsort(index->scratch, found, sizeof *index->scratch, ascending);
    for (size_t i = 0; i < found; i++)
        if (!kept || index->scratch[i] != index->scratch[kept - 1])
            index->scratch[kept++] = index->scratch[i];
    json_integers(report, "nodes", index->scratch, kept);
}

void report_precision(json report, const partition *part)
{
    json_string(report, "precision", config_precision_name(part->precision));
    json_bool(report, "fp16", part->precision != PLAIT_PRECISION_FP32);
}

void report_members(json report, member_index *index, const partition *part, const plait_step *step)
{
    report_positions(report, index, part, step);
    if (!step)
        return;
    json_string(report, "name", step->name ? step->name : "");
    const json ops = json_array(report, "ops");
    for (int32_t i = 0; i < step->node_count; i++) {
        const draft_node *node = node_at(part, step, i);
        json_string(ops, NULL,
                    node->made ? plait_op_name(node->node.op) : node->source->source->op_name);
    }
}
