/* Removing the nodes of a routine that affect neither an output nor any state. */
#include "ir/verify.h"
#include "ops/op.h"
#include "passes/routine.h"

bool op_changes_input(plait_op op, int32_t input)
{
    const op_def *def = op_find(op);
    return def && !ir_is_control(op) && input < 64 && def->state_inputs >> input & 1;
}

static bool is_needed(const routine *within, const routine_node *node)
{
    const plait_op op = node->source->op;
    if (op == PLAIT_OP_ASSIGN_VARIABLE || op == PLAIT_OP_HASHTABLE_IMPORT || ir_subgraph_count(op))
        return true;
    for (int32_t i = 0; i < node->in.count; i++)
        if (op_changes_input(op, i) || (op == PLAIT_OP_CUSTOM && node->in.at[i] >= 0 &&
                                        (routine_holds_handle(within, node->in.at[i]) ||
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

void routine_remove_dead_nodes(routine *self)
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
