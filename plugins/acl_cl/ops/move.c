/* Operators that only copy elements, each from one place that is known ahead. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "common/movement.h"

static kw_value copy(kw_writer *kw, const plait_node *node, kw_place place)
{
    return kw_read(kw, node->in[0], place.at, place.lanes);
}

const ocl_op ocl_copy = { OP_ELEMENTWISE, .formula = copy, .only_copies = true };

static kw_value fill(kw_writer *kw, const plait_node *node, kw_place place)
{
    if (node->op == PLAIT_OP_FILL)
        return kw_read(kw, node->in[1], kw_fixed(0), 1);
    return stored_zero(kw, place.tensor);
}

const ocl_op ocl_fill = { OP_MOVE, NULL, fill, op_always };

static void assign(kw_writer *kw, const plait_node *node)
{
    const kw_index at = kw_items(kw, plait_element_count(node->in[0]));
    kw_store(kw, node->in[0], at, kw_read(kw, node->in[1], at, 1));
}

const ocl_op ocl_assign = { OP_ALONE, .write = assign };

static view source_of(const plait_node *node)
{
    const view source = movement_source(node, constant_values(node).of);
    return view_merged(&source);
}

static bool view_has_quads(const plait_node *node)
{
    const view source = source_of(node);
    return source.dim[source.rank - 1] % KW_QUAD == 0;
}

static kw_value read_view(kw_writer *kw, const plait_node *node, kw_place place)
{
    const view source = source_of(node);
    return kw_read_strided(kw, node->in[0], kw_view_source(kw, &source, place.at), place.lanes,
                           source.stride[source.rank - 1]);
}

const ocl_op ocl_view = { OP_MOVE, unless_constant_parameters, read_view, view_has_quads };

/* An update that would stick out is moved back until it fits. */
static kw_index update_start(kw_writer *kw, const plait_node *node, int axis)
{
    const size_t room = (size_t)(node->in[0]->dim[axis] - node->in[1]->dim[axis]);
    const kw_value wanted = kw_read(kw, node->in[2], kw_fixed(axis), 1);
    const kw_value start = KW_APPLY(kw, wanted.type, "clamp($0, ($T)0, $1)", wanted,
                                    kw_integer(kw, wanted.type, (int64_t)room));
    return kw_variable(kw_cast(kw, start, KW_INT).text, room + 1);
}

static bool update_has_quads(const plait_node *node)
{
    const int last = node->in[0]->rank - 1;
    return last >= 0 && node->in[0]->dim[last] == node->in[1]->dim[last];
}

static kw_value update_slice(kw_writer *kw, const plait_node *node, kw_place place)
{
    const plait_tensor *update = node->in[1];
    kw_index at[PLAIT_MAX_RANK];
    kw_coordinates(kw, place.tensor, place.at, at);
    kw_sampler within = { 0 };
    for (int axis = 0; axis < update->rank; axis++)
        kw_axis(kw, &within, kw_add(kw, at[axis], kw_scale(update_start(kw, node, axis), -1)),
                (size_t)update->dim[axis], KW_FILL);
    return kw_sample(kw, update, within, place.lanes, copy(kw, node, place));
}

const ocl_op ocl_update_slice = { OP_MOVE, NULL, update_slice, update_has_quads };

static void update_in_place(kw_writer *kw, const plait_node *node)
{
    const plait_tensor *update = node->in[1], *y = node->out[0];
    const int lanes = update_has_quads(node) && y->dim[y->rank - 1] % KW_QUAD == 0 ? KW_QUAD : 1;
    const kw_index from =
        kw_scale(kw_items(kw, plait_element_count(update) / (size_t)lanes), lanes);
    kw_index within[PLAIT_MAX_RANK], to = kw_fixed(0);
    kw_coordinates(kw, update, from, within);
    for (int axis = 0; axis < update->rank; axis++)
        to = kw_join(kw, to, (size_t)y->dim[axis],
                     kw_add(kw, within[axis], update_start(kw, node, axis)));
    kw_store(kw, y, to, kw_read(kw, update, from, lanes));
}

const ocl_op ocl_update_in_place = { OP_ALONE, .write = update_in_place };
