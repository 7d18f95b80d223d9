/* A dilated convolution from SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND. */
#include "passes/proposal.h"

#include "base/number.h"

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

/* Along one axis of a line, or two of an image. */
static bool only_moves_pixels(const draft_node *node, int32_t axes)
{
    return node->in[0]->rank == axes + 2 && node->in[1]->constant && node->in[2]->constant &&
           plait_element_count(node->in[1]) == (size_t)axes &&
           same_scale(node->in[0], node->node.out[0]);
}

/* Padding whose results are cropped again has no effect. */
static int64_t padding_used(const draft_node *space_to_batch, const draft_node *batch_to_space,
                            size_t at)
{
    return constant_integer(draft_in(space_to_batch, 2), at) -
           constant_integer(draft_in(batch_to_space, 2), at);
}

static draft_value *propose_dilated(proposal *self, const draft_node *convolution,
                                    const plait_attrs *attrs, draft_value *x)
{
    draft_value *const in[] = { x, input_now(convolution, 1), input_now(convolution, 2) };
    return propose_node(self, convolution->node.op, attrs, draft_out(convolution, 0), in, 3);
}

/* The convolution lies between reshapes, and a causal one has a PAD before it all. */
static plait_status fuse_line(const rewriter *within, draft_node *batch_to_space, plait_error *err)
{
    draft_node *to_line = input_now(batch_to_space, 0)->writer;
    draft_node *convolution = is_reshape(to_line) ? input_now(to_line, 0)->writer : NULL;
    draft_node *to_image =
        is_plain_convolution(convolution) ? input_now(convolution, 0)->writer : NULL;
    draft_node *space_to_batch =
        is_reshape(to_image) ? written_by(input_now(to_image, 0), PLAIT_OP_SPACE_TO_BATCH_ND)
                             : NULL;
    if (!space_to_batch || !only_moves_pixels(space_to_batch, 1) ||
        !is_line_as_image(to_image->in[0], to_image->node.out[0]) ||
        !is_line_as_image(to_line->node.out[0], to_line->in[0]))
        return PLAIT_OK;
    draft_node *pad = line_pad_of(input_now(space_to_batch, 0));
    proposal self = { .rewriter = within };
    draft_node *const members[] = { pad,         space_to_batch, to_image,
                                    convolution, to_line,        batch_to_space };
    for (size_t i = pad ? 0 : 1; i < COUNT_OF(members); i++)
        propose_member(&self, members[i]);
    plait_attrs attrs = *convolution->node.attrs;
    attrs.dilation_w = (int32_t)constant_integer(draft_in(space_to_batch, 1), 0);
    self.spoiled |= attrs.dilation_w != constant_integer(draft_in(batch_to_space, 1), 0) ||
                    !proposal_is_closed(&self);
    int64_t padding[2];
    for (size_t side = 0; side < 2; side++) {
        padding[side] = padding_used(space_to_batch, batch_to_space, side) +
                        (pad ? constant_integer(draft_in(pad, 1), 2 + side) : 0);
        self.spoiled |= padding[side] < 0;
    }
    draft_value *x = propose_line_as_image(&self, input_now(self.members[0], 0), padding);
    draft_value *y = propose_dilated(&self, convolution, &attrs, x);
    propose_as_whole(&self);
    return proposal_commit(&self, y, err);
}

static plait_status fuse_image(const rewriter *within, draft_node *batch_to_space, plait_error *err)
{
    draft_node *convolution = input_now(batch_to_space, 0)->writer;
    draft_node *space_to_batch =
        is_plain_convolution(convolution)
            ? written_by(input_now(convolution, 0), PLAIT_OP_SPACE_TO_BATCH_ND)
            : NULL;
    if (!space_to_batch || !only_moves_pixels(space_to_batch, 2))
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
        for (size_t side = 0; side < 2; side++) {
            const int64_t used = padding_used(space_to_batch, batch_to_space, 2 * axis + side);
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
    return proposal_commit(&self, propose_dilated(&self, convolution, &attrs, x), err);
}

plait_status fuse_dilation(const rewriter *within, draft_node *batch_to_space, plait_error *err)
{
    if (only_moves_pixels(batch_to_space, 1))
        return fuse_line(within, batch_to_space, err);
    return only_moves_pixels(batch_to_space, 2) ? fuse_image(within, batch_to_space, err)
                                                : PLAIT_OK;
}
