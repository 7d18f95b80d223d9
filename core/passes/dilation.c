/* A dilated convolution from SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND. */
#include "passes/proposal.h"

static bool is_plain_convolution(const draft_node *node)
{
    if (!node || (node->node.op != PLAIT_OP_CONV_2D && node->node.op != PLAIT_OP_DEPTHWISE_CONV_2D))
        return false;
    const plait_attrs *attrs = node->node.attrs;
    /* Under dynamic range each image has its own scale, so the batch matters. */
    const bool dynamic_range = node->in[0]->dtype == PLAIT_F32 && node->in[1]->dtype != PLAIT_F32;
    return attrs->padding == PLAIT_PAD_VALID && attrs->stride_h == 1 && attrs->stride_w == 1 &&
           attrs->dilation_h == 1 && attrs->dilation_w == 1 && !dynamic_range;
}

static bool only_moves_pixels(const draft_node *node)
{
    return node->in[0]->rank == 4 && node->in[1]->constant && node->in[2]->constant &&
           plait_element_count(node->in[1]) == 2 && same_scale(node->in[0], node->node.out[0]);
}

plait_status fuse_dilation(const rewriter *within, draft_node *batch_to_space, plait_error *err)
{
    draft_node *convolution = input_now(batch_to_space, 0)->writer;
    draft_node *space_to_batch =
        is_plain_convolution(convolution)
            ? written_by(input_now(convolution, 0), PLAIT_OP_SPACE_TO_BATCH_ND)
            : NULL;
    if (!space_to_batch || !only_moves_pixels(space_to_batch) || !only_moves_pixels(batch_to_space))
        return PLAIT_OK;
    proposal self = { within, { space_to_batch, convolution, batch_to_space }, .member_count = 3 };
    plait_attrs attrs = *convolution->node.attrs;
    int32_t *const dilation[] = { &attrs.dilation_h, &attrs.dilation_w };
    int32_t padding[4][2] = { { 0 } };
    bool same = true, valid = true;
    for (size_t axis = 0; axis < 2; axis++) {
        const int64_t block = constant_integer(draft_in(space_to_batch, 1), axis);
        const int64_t reach = (convolution->in[1]->dim[1 + axis] - 1) * block;
        self.spoiled |= block != constant_integer(draft_in(batch_to_space, 1), axis);
        *dilation[axis] = (int32_t)block;
        /* Padding whose results are cropped again has no effect. */
        for (size_t side = 0; side < 2; side++) {
            const int64_t used = constant_integer(draft_in(space_to_batch, 2), 2 * axis + side) -
                                 constant_integer(draft_in(batch_to_space, 2), 2 * axis + side);
            padding[1 + axis][side] = (int32_t)used;
            self.spoiled |= used < 0;
            same &= used == (reach + (int64_t)side) / 2;
            valid &= !used;
        }
    }
    if (!proposal_is_closed(&self))
        return PLAIT_OK;
    draft_value *x = input_now(space_to_batch, 0);
    attrs.padding = same && !valid ? PLAIT_PAD_SAME : PLAIT_PAD_VALID;
    if (!same && !valid)
        x = propose_node(&self, PLAIT_OP_PAD, NULL, x,
                         (draft_value *[]){ x, propose_integers(&self, &padding[0][0], 4, 2) }, 2);
    draft_value *const in[] = { x, input_now(convolution, 1), input_now(convolution, 2) };
    return proposal_commit(
        &self, propose_node(&self, convolution->node.op, &attrs, draft_out(convolution, 0), in, 3),
        err);
}
