#include "passes/proposal.h"

#include "ir/tensor.h"

typedef plait_status pass(const rewriter *within, draft_node *node, plait_error *err);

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
    within->draft->needs_sweep = true;
    return PLAIT_OK;
}

static plait_status rewrite_join(const rewriter *within, draft_node *node, plait_error *err)
{
    PLAIT_TRY(drop_empty_pieces(within, node, err));
    return fuse_rope(within, node, err);
}

static plait_status drop_idle_pad(const rewriter *within, draft_node *node, plait_error *err)
{
    draft_value *x = input_now(node, 0);
    const plait_tensor *y = node->node.out[0];
    if (!tensor_same_shape(&x->tensor, y) || !same_scale(&x->tensor, y))
        return PLAIT_OK;
    proposal self = { .rewriter = within };
    propose_member(&self, node);
    return proposal_commit(&self, x, err);
}

/* Each table is one walk over the draft, and gives the pass that starts from each operator. */
static pass *const patterns[PLAIT_OP_COUNT] = {
    [PLAIT_OP_CONCATENATION] = rewrite_join,
    [PLAIT_OP_PAD] = drop_idle_pad,
    [PLAIT_OP_RSQRT] = fuse_norm,
    [PLAIT_OP_SQRT] = fuse_norm,
    [PLAIT_OP_TANH] = fuse_gelu,
    [PLAIT_OP_ERF] = fuse_gelu,
    [PLAIT_OP_SOFTMAX] = fuse_attention,
    [PLAIT_OP_BATCH_TO_SPACE_ND] = fuse_dilation,
    [PLAIT_OP_RESHAPE] = move_line_pad,
    [PLAIT_OP_EXPAND_DIMS] = move_line_pad,
};
static pass *const layouts[PLAIT_OP_COUNT] = { [PLAIT_OP_TRANSPOSE] = simplify_transpose };

static plait_status walk(const rewriter *self, pass *const *passes, plait_error *err)
{
    for (draft_node *node = self->draft->first; node; node = node->next)
        if (node->fate == FATE_RUNS && !node->made && passes[node->node.op])
            PLAIT_TRY(passes[node->node.op](self, node, err));
    return self->draft->needs_sweep ? draft_sweep(self->draft, err) : PLAIT_OK;
}

plait_status rewrite_draft(const rewriter *self, plait_error *err)
{
    PLAIT_TRY(walk(self, patterns, err));
    return walk(self, layouts, err);
}
