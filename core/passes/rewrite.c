#include "passes/proposal.h"

typedef plait_status pass(const rewriter *within, draft_node *node, plait_error *err);

bool is_flex_erf(const ir_node *node)
{
    return node->op == PLAIT_OP_CUSTOM && node->in.count == 1 && node->in.at[0] >= 0 &&
           node->out.count == 1 && strcmp(node->op_name, "FlexErf") == 0;
}

/* An empty piece adds nothing to a concatenation, and would keep it off the fast backends. */
static plait_status drop_empty_pieces(const rewriter *within, draft_node *node, plait_error *err)
{
    int32_t kept = 0;
    for (int32_t i = 0; i < node->node.in_count; i++)
        kept += plait_element_count(node->in[i]) > 0;
    if (kept == node->node.in_count)
        return PLAIT_OK;
    const plait_tensor **pieces;
    ARENA_NEW(within->draft->arena, pieces, (size_t)kept, err);
    for (int32_t i = 0, next = 0; next < kept; i++)
        if (plait_element_count(node->in[i]))
            pieces[next++] = node->in[i];
    node->node.in = node->written_in = node->in = pieces;
    node->node.in_count = kept;
    return PLAIT_OK;
}

static plait_status rewrite_join(const rewriter *within, draft_node *node, plait_error *err)
{
    PLAIT_TRY(drop_empty_pieces(within, node, err));
    return fuse_rope(within, node, err);
}

/* Each table is one walk over the draft, and gives the pass that starts from each operator. */
static pass *const patterns[PLAIT_OP_COUNT] = {
    [PLAIT_OP_CONCATENATION] = rewrite_join,
    [PLAIT_OP_RSQRT] = fuse_norm,
    [PLAIT_OP_SQRT] = fuse_norm,
    [PLAIT_OP_TANH] = fuse_gelu,
    [PLAIT_OP_CUSTOM] = fuse_gelu,
    [PLAIT_OP_SOFTMAX] = fuse_attention,
    [PLAIT_OP_BATCH_TO_SPACE_ND] = fuse_dilation,
};
static pass *const layouts[PLAIT_OP_COUNT] = { [PLAIT_OP_TRANSPOSE] = simplify_transpose };

static plait_status walk(const rewriter *self, pass *const *passes, plait_error *err)
{
    bool applied = false;
    for (draft_node *node = self->draft->first; node; node = node->next) {
        if (node->fate != FATE_RUNS || node->made || !passes[node->node.op])
            continue;
        PLAIT_TRY(passes[node->node.op](self, node, err));
        applied = true;
    }
    return applied ? draft_sweep(self->draft, err) : PLAIT_OK;
}

plait_status rewrite_draft(const rewriter *self, plait_error *err)
{
    PLAIT_TRY(walk(self, patterns, err));
    return walk(self, layouts, err);
}
