#include "passes/rewrite.h"

/* An empty piece adds nothing to a concatenation, and would keep it off the fast backends. */
static plait_status drop_empty_pieces(draft *within, draft_node *node, plait_error *err)
{
    int32_t kept = 0;
    for (int32_t i = 0; i < node->node.in_count; i++)
        kept += plait_element_count(node->in[i]) > 0;
    if (kept == node->node.in_count)
        return PLAIT_OK;
    const plait_tensor **pieces;
    ARENA_NEW(within->arena, pieces, (size_t)kept, err);
    for (int32_t i = 0, next = 0; next < kept; i++)
        if (plait_element_count(node->in[i]))
            pieces[next++] = node->in[i];
    node->node.in = node->written_in = node->in = pieces;
    node->node.in_count = kept;
    return PLAIT_OK;
}

plait_status rewrite_draft(const rewriter *self, plait_error *err)
{
    for (draft_node *node = self->draft->first; node; node = node->next)
        if (node->fate == FATE_RUNS && node->node.op == PLAIT_OP_CONCATENATION)
            PLAIT_TRY(drop_empty_pieces(self->draft, node, err));
    return PLAIT_OK;
}
