/* Folding the nodes that only move a constant's elements. Shape arithmetic is mostly these, and so
 * is bringing weights into plait's order, so they do not go through the reference. */
#include "passes/specialise.h"

#include "ir/view.h"
#include "semantics/slice.h"

/* Larger float32 results are left where they lie, for plugins to decode as they pack. */
enum { MAX_COPIED_FLOAT_BYTES = 4 << 10 };

static void transpose_view(const plait_node *node, plait_view *view)
{
    const plait_view source = *view;
    for (int32_t i = 0; i < view->rank; i++) {
        const int64_t axis = index_at(node->in[1], node->in[1]->constant->data, (size_t)i);
        view->dim[i] = source.dim[axis_from_start(axis, view->rank)];
        view->stride[i] = source.stride[axis_from_start(axis, view->rank)];
    }
}

static void slice_view(const plait_node *node, plait_view *view)
{
    const void *values[4] = { NULL };
    for (int32_t i = 1; i < node->in_count; i++)
        values[i] = node->in[i]->constant->data;
    slice cut;
    (void)slice_of(node, values, &cut);
    for (int32_t i = 0; i < view->rank; i++) {
        view->offset += (ptrdiff_t)cut.along[i].start * view->stride[i];
        view->stride[i] *= (ptrdiff_t)cut.along[i].step;
        view->dim[i] = (int32_t)cut.along[i].length;
    }
}

static plait_status keep_as_view(draft *self, draft_node *node, const plait_view *view, arena *pool,
                                 plait_error *err)
{
    plait_constant stored = *node->in[0]->constant;
    stored.dtype = STORED_AS_VIEW;
    stored.id = ++self->lowered->last_constant_id;
    stored.view = arena_copy(pool, view, 1, sizeof *view);
    draft_out(node, 0)->tensor.constant = arena_copy(pool, &stored, 1, sizeof stored);
    node->fate = FATE_FOLDED;
    return stored.view && node->node.out[0]->constant ? PLAIT_OK : out_of_memory(err);
}

static plait_status new_result(draft *self, draft_node *node, arena *pool, char **data,
                               plait_error *err)
{
    ARENA_NEW(pool, *data, plait_tensor_bytes(node->node.out[0]), err);
    draft_count_folded(self, pool, plait_tensor_bytes(node->node.out[0]));
    node->fate = FATE_FOLDED;
    return draft_make_constant(self, draft_out(node, 0), *data, pool) ? PLAIT_OK
                                                                      : out_of_memory(err);
}

static plait_status fold_rearrangement(draft *self, draft_node *node, arena *pool, plait_error *err)
{
    const plait_tensor *x = node->in[0], *y = node->node.out[0];
    plait_view view;
    if (!view_of_constant(x, &view))
        return PLAIT_OK;
    (node->node.op == PLAIT_OP_TRANSPOSE ? transpose_view : slice_view)(&node->node, &view);
    view = view_simplest(&view);
    if (view.dtype != y->dtype ||
        (y->dtype == PLAIT_F32 && plait_tensor_bytes(y) > MAX_COPIED_FLOAT_BYTES))
        return keep_as_view(self, node, &view, pool, err);
    if (!draft_can_keep(self, plait_tensor_bytes(y)))
        return PLAIT_OK;
    char *data;
    PLAIT_TRY(new_result(self, node, pool, &data, err));
    view_gather(&view, x->constant->data, 0, plait_element_count(y), data);
    if (plait_tensor_bytes(y) > MAX_COPIED_FLOAT_BYTES)
        held_files_drop(self->lowered->module->held, x->constant->data, x->constant->bytes);
    return PLAIT_OK;
}

static plait_status fold_join(draft *self, draft_node *node, arena *pool, plait_error *err)
{
    const plait_tensor *y = node->node.out[0];
    if (y->quant.count || !dtype_is_plain(y->dtype) || !draft_can_keep(self, plait_tensor_bytes(y)))
        return PLAIT_OK;
    char *to;
    PLAIT_TRY(new_result(self, node, pool, &to, err));
    const size_t runs = axis_split_of(y, node->node.attrs->axis).outer;
    for (size_t run = 0; run < runs; run++) {
        for (int32_t i = 0; i < node->node.in_count; i++) {
            const size_t count = plait_element_count(node->in[i]) / runs;
            tensor_decode(node->in[i], run * count, count, to);
            to += plait_dtype_bytes(y->dtype, count);
        }
    }
    return PLAIT_OK;
}

static plait_status fold_copy(draft *self, draft_node *node, arena *pool, plait_error *err)
{
    const plait_tensor *x = node->in[0];
    if (x->dtype != node->node.out[0]->dtype || !draft_can_keep(self, plait_tensor_bytes(x)))
        return PLAIT_OK;
    char *data;
    PLAIT_TRY(new_result(self, node, pool, &data, err));
    tensor_decode(x, 0, plait_element_count(x), data);
    return PLAIT_OK;
}

plait_status fold_move(draft *self, draft_node *node, arena *pool, plait_error *err)
{
    switch (node->node.op) {
    case PLAIT_OP_TRANSPOSE:
    case PLAIT_OP_SLICE:
    case PLAIT_OP_STRIDED_SLICE:
        return fold_rearrangement(self, node, pool, err);
    case PLAIT_OP_CAST:
        return fold_copy(self, node, pool, err);
    case PLAIT_OP_CONCATENATION:
        return fold_join(self, node, pool, err);
    default:
        return PLAIT_OK;
    }
}
