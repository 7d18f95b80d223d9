/* Operators that take positions as data. */
#include "kit/generators/layers.h"

static kit_tensor *checked_indices(kit_graph *graph, plait_dtype dtype, kit_shape shape,
                                   int32_t limit)
{
    kit_tensor *indices = kit_indices(graph, dtype, shape, limit);
    indices->bad_index = KIT_PICK(graph, limit, limit, INT32_MAX, -limit - 1, INT32_MIN);
    return indices;
}

static void gather(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 4);
    const int32_t axis = kit_between(graph, 0, shape.rank - 1);
    const int32_t batch_dims = kit_one_in(graph, 3) ? kit_between(graph, 0, axis) : 0;
    kit_shape picks = shape;
    picks.rank = batch_dims + kit_between(graph, 0, 2);
    for (int32_t i = batch_dims; i < picks.rank; i++)
        picks.dim[i] = kit_between(graph, 1, 4);
    const plait_attrs attrs = { .axis = kit_spell_axis(graph, axis, shape.rank),
                                .batch_dims = batch_dims };
    kit_tensor *x = kit_payload(graph, shape);
    kit_tensor *indices = checked_indices(graph, kit_index_dtype(graph), picks, shape.dim[axis]);
    kit_maybe_constant(graph, kit_one_in(graph, 2) ? x : indices);
    KIT_NODE(graph, graph->op, &attrs, x, indices);
}

static void gather_nd(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 2, 4);
    const kit_shape picks = KIT_SHAPE(kit_between(graph, 1, 6), kit_between(graph, 1, 2));
    KIT_NODE(graph, graph->op, NULL, kit_payload(graph, shape),
             kit_indices(graph, kit_index_dtype(graph), picks, MIN(shape.dim[0], shape.dim[1])));
}

static void hashtable_lookup(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, graph->dtype == PLAIT_STRING ? 1 : 3);
    kit_tensor *keys = kit_new_tensor(graph, KIT_INPUT, PLAIT_I32, KIT_SHAPE(shape.dim[0]));
    int32_t key = -4;
    for (size_t i = 0; i < (size_t)shape.dim[0]; i++) {
        key += kit_between(graph, 1, 3);
        kit_store(PLAIT_I32, keys->value, i, key);
    }
    kit_tensor *wanted = kit_input_of(graph, PLAIT_I32, KIT_SHAPE(kit_length(graph, 12, 60)));
    kit_fill(graph, wanted, -6, key + 2);
    kit_maybe_constant(graph, keys);
    kit_tensor *values = kit_maybe_constant(graph, kit_payload(graph, shape));
    kit_add_node(
        graph, graph->op, NULL, KIT_LIST(kit_tensor *, wanted, keys, values),
        KIT_LIST(kit_tensor *, kit_result_like(graph, values), kit_result(graph, PLAIT_U8)));
}

static void embedding_lookup(kit_graph *graph)
{
    kit_shape shape = kit_any_shape(graph, 2, 2);
    const bool decodes = graph->which.type == KIT_DYNAMIC || graph->which.type == KIT_I4;
    shape.dim[1] += decodes ? shape.dim[1] % 2 : 0;
    kit_tensor *table = decodes ? kit_weights(graph, shape, 0)
                                : kit_maybe_constant(graph, kit_payload(graph, shape));
    KIT_NODE_INTO(
        graph, graph->op, NULL,
        decodes ? kit_result(graph, PLAIT_F32) : kit_result_like(graph, table),
        checked_indices(graph, PLAIT_I32, KIT_SHAPE(kit_length(graph, 9, 50)), shape.dim[0]),
        table);
}

static void one_hot(kit_graph *graph)
{
    const int32_t depth = kit_length(graph, 9, 40);
    const plait_attrs attrs = { .axis = kit_between(graph, -1, 2) };
    kit_tensor *on = kit_make_constant(graph, kit_payload(graph, KIT_SCALAR));
    KIT_NODE_INTO(graph, graph->op, &attrs, kit_result_like(graph, on),
                  kit_indices(graph, kit_index_dtype(graph), KIT_SHAPE(3, 5), depth + 1),
                  kit_integer(graph, depth), on,
                  kit_make_constant(graph, kit_input_like(graph, on, KIT_SCALAR)));
}

static void update_slice(kit_graph *graph)
{
    kit_tensor *x = kit_payload(graph, kit_any_shape(graph, 1, 4));
    kit_shape part = kit_shape_of(x);
    for (int32_t i = 0; i < part.rank; i++)
        part.dim[i] = kit_one_in(graph, 2) ? part.dim[i] : kit_between(graph, 1, part.dim[i]);
    KIT_NODE(graph, graph->op, NULL, x, kit_input_like(graph, x, part),
             kit_indices(graph, PLAIT_I32, KIT_SHAPE(part.rank), 6));
}

static void reverse_sequence(kit_graph *graph)
{
    const plait_attrs attrs = { .axis = 1, .batch_dims = 0 };
    const kit_shape shape = kit_any_shape(graph, 2, 4);
    KIT_NODE(graph, graph->op, &attrs, kit_payload(graph, shape),
             kit_indices(graph, kit_index_dtype(graph), KIT_SHAPE(shape.dim[0]), shape.dim[1] + 1));
}

static void scatter_nd(kit_graph *graph)
{
    const int32_t count = kit_length(graph, 6, 30), width = kit_length(graph, 9, 60);
    kit_tensor *updates = kit_input(graph, KIT_SHAPE(count, width));
    updates->info.quant = (plait_quant){ 0 };
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result_like(graph, updates),
                  kit_indices(graph, PLAIT_I32, KIT_SHAPE(count, 1), 8), updates,
                  KIT_VECTOR(graph, 8, width));
}

/* Some coordinates repeat, and some lie outside. */
static void scatter_into(kit_graph *graph)
{
    const bool combines = graph->dtype == PLAIT_F32 || graph->dtype == PLAIT_I32;
    const plait_attrs attrs = { .mode = combines ? kit_between(graph, 0, PLAIT_COMBINE_MAX) : 0 };
    const int32_t count = kit_length(graph, 6, 30), width = kit_length(graph, 9, 60);
    const int32_t depth = kit_between(graph, 1, 2), length = 3 + count / 2;
    kit_tensor *x = kit_input(graph, KIT_SHAPE(length, length, width));
    kit_tensor *coordinates = kit_input_of(graph, kit_index_dtype(graph), KIT_SHAPE(count, depth));
    const kit_shape slices = depth == 1 ? KIT_SHAPE(count, length, width) : KIT_SHAPE(count, width);
    KIT_NODE(graph, graph->op, &attrs, x, kit_fill(graph, coordinates, -1, length),
             kit_input_like(graph, x, slices));
}

static void sparse_to_dense(kit_graph *graph)
{
    kit_tensor *values = kit_payload(graph, KIT_SHAPE(3));
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result_like(graph, values),
                  KIT_VECTOR(graph, 0, kit_between(graph, 1, 5), 6), KIT_VECTOR(graph, 9), values,
                  kit_input_like(graph, values, KIT_SCALAR));
}

static void segments(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(5, kit_length(graph, 9, 60)));
    if (graph->op == PLAIT_OP_SEGMENT_SUM)
        KIT_NODE(graph, graph->op, NULL, x,
                 KIT_VECTOR(graph, 0, 0, kit_between(graph, 0, 1), 1, 2));
    else
        KIT_NODE(graph, graph->op, NULL, x, kit_indices(graph, PLAIT_I32, KIT_SHAPE(5), 3),
                 kit_integer(graph, 3));
}

static void where(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(4, 8 + kit_length(graph, 9, 60)));
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, PLAIT_I64), x);
}

static void unique(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(kit_length(graph, 40, 300)));
    kit_add_node(graph, graph->op, NULL, &x, 1,
                 KIT_LIST(kit_tensor *, kit_result_like(graph, x),
                          kit_result(graph, kit_index_dtype(graph))));
}

static const kit_generator generators[] = {
    KIT_OPERATOR(GATHER, gather, IN_ANY | IN_STRING, IN_COMMON | IN_INTEGERS),
    KIT_OPERATOR(GATHER_ND, gather_nd, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(HASHTABLE_LOOKUP, hashtable_lookup, IN_NUMBERS | IN_STRING, IN_COMMON | IN_I32),
    KIT_OPERATOR(EMBEDDING_LOOKUP, embedding_lookup, IN_COMMON | IN_DYNAMIC | IN_I4 | IN_I32, 0),
    KIT_OPERATOR(ONE_HOT, one_hot, IN_ANY, 0),
    KIT_OPERATOR(DYNAMIC_UPDATE_SLICE, update_slice, IN_ANY, 0),
    KIT_OPERATOR(REVERSE_SEQUENCE, reverse_sequence, IN_ANY, 0),
    KIT_OPERATOR(SCATTER_ND, scatter_nd, IN_ANY, 0),
    KIT_OPERATOR(SCATTER_INTO, scatter_into, IN_ANY, 0),
    KIT_OPERATOR(SPARSE_TO_DENSE, sparse_to_dense, IN_ANY, 0),
    KIT_OPERATOR(SEGMENT_SUM, segments, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(UNSORTED_SEGMENT_SUM, segments, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(UNSORTED_SEGMENT_PROD, segments, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(UNSORTED_SEGMENT_MAX, segments, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(UNSORTED_SEGMENT_MIN, segments, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(WHERE, where, IN_ANY, 0),
    KIT_OPERATOR(UNIQUE, unique, IN_NUMBERS, 0),
};
const kit_family kit_lookups = { generators, COUNT_OF(generators) };
