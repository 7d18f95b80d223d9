/* Operators that place a tensor on a background: a value, its own reflection or another tensor. */
#include "reference/array/kernels.h"

static void place_input(const ref_call *call, int input)
{
    const plait_tensor *x = call->node->in[input];
    const view target = movement_target(call->node, ref_values(call)), whole = view_whole(x);
    ref_copy_view(x->dtype, call->out[0], &target, call->in[input], &whole);
}

static plait_status run_pad(const ref_call *call, plait_error *err)
{
    (void)err;
    if (plait_optional(call->node, 2))
        ref_fill(call->node->out[0], call->out[0], call->in[2]);
    else
        ref_fill_zero(call->node->out[0], call->out[0]);
    place_input(call, 0);
    return PLAIT_OK;
}

/* Fills `length` positions along `axis`, from `edge` outwards, with the mirror of those inside. */
static void reflect(const ref_call *call, const view *region, int axis, int64_t edge,
                    int64_t outwards, int64_t length)
{
    const bool repeats_edge = call->attrs->mode;
    view margin = *region, inside = *region;
    view_narrow(&margin, axis, edge + outwards, outwards, length);
    view_narrow(&inside, axis, repeats_edge ? edge : edge - outwards, -outwards, length);
    ref_copy_view(call->node->out[0]->dtype, call->out[0], &margin, call->out[0], &inside);
}

/* The region that is filled grows along one axis at a time, which also mirrors the corners. */
static plait_status run_mirror_pad(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0], *y = call->node->out[0];
    const pad_amounts pad = pad_amounts_of(call->node, ref_values(call));
    view filled = movement_target(call->node, ref_values(call));
    place_input(call, 0);
    for (int axis = 0; axis < x->rank; axis++) {
        reflect(call, &filled, axis, 0, -1, pad.before[axis]);
        reflect(call, &filled, axis, x->dim[axis] - 1, 1, pad.after[axis]);
        view_narrow(&filled, axis, -pad.before[axis], 1, y->dim[axis]);
    }
    return PLAIT_OK;
}

static plait_status run_update(const ref_call *call, plait_error *err)
{
    (void)err;
    memcpy(call->out[0], call->in[0], plait_tensor_bytes(call->node->out[0]));
    place_input(call, 1);
    return PLAIT_OK;
}

const ref_kernel ref_pad = { .run = run_pad };
const ref_kernel ref_mirror_pad = { .run = run_mirror_pad };
const ref_kernel ref_update = { .run = run_update };
