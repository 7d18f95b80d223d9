/* Operators that rearrange elements in a way that is known before the run. */
#include "kit/generators/layers.h"

enum { MOST_PARTS = 4 };

static kit_tensor *any_payload(kit_graph *graph, int32_t min_rank, int32_t max_rank)
{
    return kit_payload(graph, kit_any_shape(graph, min_rank, max_rank));
}

static void reshape(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 4);
    const kit_shape shape =
        kit_one_in(graph, 2) ? KIT_SHAPE(kit_last_dim(x), -1) : KIT_SHAPE(1, -1, x->info.dim[0]);
    plait_attrs attrs = { .dim_count = shape.rank };
    memcpy(attrs.dims, shape.dim, sizeof attrs.dims);
    if (kit_one_in(graph, 3))
        KIT_NODE(graph, graph->op, &attrs, x);
    else
        kit_reshape(graph, x, shape);
}

static void squeeze(kit_graph *graph)
{
    kit_shape shape = kit_any_shape(graph, 1, 5);
    const int32_t axis = kit_between(graph, 0, shape.rank - 1);
    shape.dim[axis] = 1;
    const plait_attrs attrs = { .dim_count = kit_between(graph, 0, 1),
                                .dims = { kit_spell_axis(graph, axis, shape.rank) } };
    KIT_NODE(graph, graph->op, &attrs, kit_payload(graph, shape));
}

static void expand_dims(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 0, 4);
    const int32_t axis = kit_between(graph, -x->info.rank - 1, x->info.rank);
    KIT_NODE(graph, graph->op, NULL, x, kit_integer(graph, axis));
}

static void transpose(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 2, 5);
    int32_t order[PLAIT_MAX_RANK];
    kit_shuffle(graph, order, x->info.rank);
    KIT_NODE(graph, graph->op, NULL, x, kit_vector(graph, order, x->info.rank));
}

static void pad(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 5);
    const uint32_t axes = (uint32_t)kit_between(graph, 1, (1 << x->info.rank) - 1);
    kit_tensor *amounts = kit_paddings(graph, x->info.rank, axes, 2);
    if (graph->op == PLAIT_OP_PAD)
        KIT_NODE(graph, graph->op, NULL, x, amounts);
    else
        KIT_NODE(graph, graph->op, NULL, x, amounts,
                 kit_make_constant(graph, kit_input_like(graph, x, KIT_SCALAR)));
}

static void mirror_pad(kit_graph *graph)
{
    const plait_attrs attrs = { .mode = kit_between(graph, 0, 1) };
    kit_tensor *x = any_payload(graph, 1, 4);
    uint32_t axes = 0;
    for (int32_t i = 0; i < x->info.rank; i++)
        axes |= (uint32_t)(x->info.dim[i] + attrs.mode > 2) << i;
    KIT_NODE(graph, graph->op, &attrs, x, kit_paddings(graph, x->info.rank, axes, 2));
}

static void join(kit_graph *graph)
{
    const bool stacks = graph->op == PLAIT_OP_PACK;
    kit_shape shape = kit_any_shape(graph, 1, 4);
    const int32_t axis = kit_between(graph, 0, shape.rank - !stacks), longest = shape.dim[axis];
    const plait_attrs attrs = { .axis = kit_spell_axis(graph, axis, shape.rank + stacks) };
    /* Only uint8 may join tensors of different scales. */
    const bool rescales = !stacks && graph->dtype == PLAIT_U8 && kit_rarely(graph, 4);
    const int32_t count = kit_between(graph, 1, MOST_PARTS);
    kit_tensor *operands[1 + MOST_PARTS] = { NULL, kit_payload(graph, shape) };
    for (int32_t i = 2; i <= count; i++) {
        if (!stacks)
            shape.dim[axis] = kit_between(graph, 1, longest);
        operands[i] = kit_maybe_constant(
            graph, rescales ? kit_input(graph, shape) : kit_input_like(graph, operands[1], shape));
    }
    kit_apply(graph, graph->op, &attrs, operands, 1 + count);
}

static void split(kit_graph *graph)
{
    kit_shape shape = kit_any_shape(graph, 1, 4);
    const int32_t axis = kit_between(graph, 0, shape.rank - 1);
    const int32_t count = kit_between(graph, 1, MOST_PARTS), longest = shape.dim[axis] / count + 1;
    const plait_attrs attrs = { .axis = kit_spell_axis(graph, axis, shape.rank) };
    int32_t sizes[MOST_PARTS] = { 0 };
    shape.dim[axis] = 0;
    for (int32_t i = 0; i < count; i++) {
        sizes[i] = graph->op == PLAIT_OP_SPLIT_V ? kit_between(graph, 1, longest) : longest;
        shape.dim[axis] += graph->op == PLAIT_OP_UNPACK ? 1 : sizes[i];
    }
    kit_tensor *x = kit_payload(graph, shape), *parts[MOST_PARTS] = { 0 };
    for (int32_t i = 0; i < count; i++)
        parts[i] = kit_result_like(graph, x);

    if (graph->op == PLAIT_OP_UNPACK) {
        kit_add_node(graph, graph->op, &attrs, &x, 1, parts, count);
        return;
    }
    kit_tensor *along = kit_integer(graph, attrs.axis);
    if (graph->op == PLAIT_OP_SPLIT)
        kit_add_node(graph, graph->op, NULL, KIT_LIST(kit_tensor *, along, x), parts, count);
    else
        kit_add_node(graph, graph->op, NULL,
                     KIT_LIST(kit_tensor *, x, kit_vector(graph, sizes, count), along), parts,
                     count);
}

static void slice(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 5);
    const int32_t rank = x->info.rank;
    int32_t begin[PLAIT_MAX_RANK], size[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < rank; i++) {
        begin[i] = kit_one_in(graph, 2) ? 0 : kit_between(graph, 0, (x->info.dim[i] - 1) / 2);
        size[i] = kit_one_in(graph, 2) ? -1 : kit_between(graph, 1, x->info.dim[i] - begin[i]);
    }
    KIT_NODE(graph, graph->op, NULL, x, kit_vector(graph, begin, rank),
             kit_vector(graph, size, rank));
}

static void strided_slice(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 5);
    const int32_t rank = x->info.rank;
    int32_t begin[PLAIT_MAX_RANK], end[PLAIT_MAX_RANK], step[PLAIT_MAX_RANK];
    plait_attrs attrs = { 0 };
    for (int32_t i = 0; i < rank; i++) {
        const int32_t length = x->info.dim[i], first = kit_between(graph, 0, (length - 1) / 2);
        const int32_t last = kit_between(graph, first, length - 1);
        step[i] = KIT_PICK(graph, 1, 1, 1, 1, 2, 3, -1, -2);
        begin[i] = kit_spell_axis(graph, step[i] > 0 ? first : last, length);
        end[i] = step[i] > 0 ? last + 1 : first - 1 - length;
        if (step[i] == 1 && kit_one_in(graph, 5)) {
            attrs.shrink_axis_mask |= 1 << i;
            continue;
        }
        attrs.begin_mask |= kit_one_in(graph, 3) << i;
        attrs.end_mask |= kit_one_in(graph, 3) << i;
    }
    KIT_NODE(graph, graph->op, &attrs, x, kit_vector(graph, begin, rank),
             kit_vector(graph, end, rank), kit_vector(graph, step, rank));
}

static void tile(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 4);
    int32_t times[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < x->info.rank; i++)
        times[i] = KIT_PICK(graph, 1, 1, 2, graph->large ? 1 : 3);
    KIT_NODE(graph, graph->op, NULL, x, kit_vector(graph, times, x->info.rank));
}

static void broadcast_to(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 5);
    KIT_NODE(graph, graph->op, NULL, kit_payload(graph, kit_narrowed(graph, shape)),
             kit_vector(graph, shape.dim, shape.rank));
}

static void fill(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 4);
    kit_tensor *value = kit_payload(graph, KIT_SCALAR);
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result_like(graph, value),
                  kit_vector(graph, shape.dim, shape.rank), value);
}

static void reverse(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 1, 4);
    const int32_t axis = kit_between(graph, -x->info.rank, x->info.rank - 1);
    KIT_NODE(graph, graph->op, NULL, x, KIT_VECTOR(graph, axis));
}

static void space_and_depth(kit_graph *graph)
{
    const int32_t block = kit_between(graph, 2, 3);
    const plait_attrs attrs = { .block_size = block };
    kit_shape shape = KIT_SHAPE(kit_length(graph, 2, 1), kit_length(graph, 5, 20),
                                kit_length(graph, 5, 20), kit_length(graph, 9, 17));
    const bool to_depth = graph->op == PLAIT_OP_SPACE_TO_DEPTH;
    shape.dim[to_depth ? 1 : 3] *= block;
    shape.dim[to_depth ? 2 : 3] *= block;
    KIT_NODE(graph, graph->op, &attrs, kit_payload(graph, shape));
}

static void space_and_batch(kit_graph *graph)
{
    const int32_t block[2] = { kit_between(graph, 1, 3), kit_between(graph, 1, 3) };
    kit_shape shape = KIT_SHAPE(kit_length(graph, 2, 1), 2 + kit_length(graph, 4, 16),
                                2 + kit_length(graph, 4, 16), kit_length(graph, 9, 17));
    kit_tensor *edges = kit_paddings(graph, 2, 3, 1);
    const int32_t(*edge)[2] = edges->value;
    for (int i = 0; i < 2; i++) {
        if (graph->op == PLAIT_OP_SPACE_TO_BATCH_ND)
            shape.dim[1 + i] = shape.dim[1 + i] * block[i] - edge[i][0] - edge[i][1];
        else
            shape.dim[0] *= block[i];
    }
    KIT_NODE(graph, graph->op, NULL, kit_payload(graph, shape), kit_vector(graph, block, 2), edges);
}

static void diagonal(kit_graph *graph)
{
    const int32_t batch = kit_length(graph, 3, 9), size = kit_length(graph, 6, 30);
    kit_tensor *values = kit_payload(graph, KIT_SHAPE(batch, size));
    if (graph->op == PLAIT_OP_MATRIX_DIAG)
        KIT_NODE(graph, graph->op, NULL, values);
    else
        KIT_NODE(graph, graph->op, NULL,
                 kit_input_like(graph, values, KIT_SHAPE(batch, size, size + 2)), values);
}

static void dilate(kit_graph *graph)
{
    kit_tensor *x = any_payload(graph, 2, 2);
    KIT_NODE(graph, graph->op, NULL, x, KIT_VECTOR(graph, kit_between(graph, 1, 3), 2),
             kit_make_constant(graph, kit_input_like(graph, x, KIT_SCALAR)));
}

static const kit_generator generators[] = {
    KIT_OPERATOR(RESHAPE, reshape, IN_ANY | IN_C64 | IN_STRING, IN_COMMON),
    KIT_OPERATOR(SQUEEZE, squeeze, IN_ANY | IN_STRING, IN_COMMON),
    KIT_OPERATOR(EXPAND_DIMS, expand_dims, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(TRANSPOSE, transpose, IN_ANY, 0),
    KIT_OPERATOR(PAD, pad, IN_ANY, IN_COMMON),
    KIT_OPERATOR(PADV2, pad, IN_ANY, 0),
    KIT_OPERATOR(MIRROR_PAD, mirror_pad, IN_ANY, 0),
    KIT_OPERATOR(CONCATENATION, join, IN_ANY, IN_COMMON),
    KIT_OPERATOR(PACK, join, IN_ANY, 0),
    KIT_OPERATOR(SPLIT, split, IN_ANY, 0),
    KIT_OPERATOR(SPLIT_V, split, IN_ANY, 0),
    KIT_OPERATOR(UNPACK, split, IN_ANY, 0),
    KIT_OPERATOR(SLICE, slice, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(STRIDED_SLICE, strided_slice, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(TILE, tile, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(BROADCAST_TO, broadcast_to, IN_ANY, 0),
    KIT_OPERATOR(FILL, fill, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(REVERSE_V2, reverse, IN_ANY, 0),
    KIT_OPERATOR(SPACE_TO_DEPTH, space_and_depth, IN_ANY, 0),
    KIT_OPERATOR(DEPTH_TO_SPACE, space_and_depth, IN_ANY, 0),
    KIT_OPERATOR(SPACE_TO_BATCH_ND, space_and_batch, IN_ANY, 0),
    KIT_OPERATOR(BATCH_TO_SPACE_ND, space_and_batch, IN_ANY, 0),
    KIT_OPERATOR(MATRIX_DIAG, diagonal, IN_ANY, 0),
    KIT_OPERATOR(MATRIX_SET_DIAG, diagonal, IN_ANY, 0),
    KIT_OPERATOR(DILATE, dilate, IN_ANY, 0),
};
const kit_family kit_movements = { generators, COUNT_OF(generators) };
