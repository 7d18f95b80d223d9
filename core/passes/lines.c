/* A 1-D convolution is a 2-D one on an image of one line, between reshapes. What pads it lies
 * outside those, where no backend can fuse it, so it is moved inside. */
#include "passes/proposal.h"

enum { LINE_RANK = 3, IMAGE_RANK = 4 };

bool is_line_as_image(const plait_tensor *line, const plait_tensor *image)
{
    return line->rank == LINE_RANK && image->rank == IMAGE_RANK && same_scale(line, image) &&
           same_dims(IMAGE_RANK, image->dim, IMAGE_RANK,
                     (int32_t[]){ line->dim[0], 1, line->dim[1], line->dim[2] });
}

draft_node *line_pad_of(const draft_value *padded)
{
    draft_node *pad = written_by(padded, PLAIT_OP_PAD);
    if (!pad || padded->tensor.rank != LINE_RANK || pad->node.in_count != 2 ||
        !pad->in[1]->constant || padded->readers > 1 || padded->exported)
        return NULL;
    const plait_tensor *x = pad->in[0], *y = &padded->tensor;
    return x->dim[0] == y->dim[0] && x->dim[2] == y->dim[2] && same_scale(x, y) ? pad : NULL;
}

draft_value *propose_line_as_image(proposal *self, draft_value *line, const int64_t *padding)
{
    const int32_t *dim = line->tensor.dim;
    draft_value *image =
        propose_reshape(self, line, IMAGE_RANK, (int32_t[]){ dim[0], 1, dim[1], dim[2] });
    if (!image || (!padding[0] && !padding[1]))
        return image;
    const int32_t amounts[IMAGE_RANK][2] = { [2] = { (int32_t)padding[0], (int32_t)padding[1] } };
    draft_value *const in[] = { image, propose_integers(self, amounts[0], IMAGE_RANK, 2) };
    return propose_node(self, PLAIT_OP_PAD, NULL, image, in, 2);
}

plait_status move_line_pad(const rewriter *within, draft_node *reshape, plait_error *err)
{
    const draft_value *padded = input_now(reshape, 0);
    draft_node *pad = line_pad_of(padded);
    if (!pad || !is_line_as_image(&padded->tensor, reshape->node.out[0]))
        return PLAIT_OK;
    proposal self = { within, { pad, reshape }, .member_count = 2 };
    const draft_value *amounts = draft_in(pad, 1);
    const int64_t padding[] = { constant_integer(amounts, 2), constant_integer(amounts, 3) };
    return proposal_commit(&self, propose_line_as_image(&self, input_now(pad, 0), padding), err);
}
