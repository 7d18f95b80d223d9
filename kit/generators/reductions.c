/* Operators that look along an axis. */
#include "kit/generators/generators.h"

#include <math.h>

static kit_tensor *any_axes(kit_graph *graph, int32_t rank)
{
    if (rank == 4 && kit_one_in(graph, 2))
        return KIT_VECTOR(graph, 1, 2);
    int32_t axes[PLAIT_MAX_RANK];
    kit_shuffle(graph, axes, rank);
    const int32_t count = kit_between(graph, 1, rank);
    for (int32_t i = 0; i < count; i++)
        axes[i] = kit_spell_axis(graph, axes[i], rank);
    return count == 1 && kit_one_in(graph, 3) ? kit_integer(graph, axes[0])
                                              : kit_vector(graph, axes, count);
}

static void reduce_input(kit_graph *graph, kit_tensor *x, kit_tensor *result)
{
    const plait_attrs attrs = { .keep_dims = kit_one_in(graph, 2) };
    KIT_NODE_INTO(graph, graph->op, &attrs, result, x, any_axes(graph, x->info.rank));
}

static kit_shape reduced_shape(kit_graph *graph)
{
    return kit_one_in(graph, 3) ? kit_image_shape(graph) : kit_any_shape(graph, 1, 5);
}

static void reduce(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, reduced_shape(graph));
    reduce_input(graph, x, kit_one_in(graph, 3) ? kit_result_like(graph, x) : NULL);
}

/* Terms of one sign, since the partial sums of others can dwarf the result. */
static void sum(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, reduced_shape(graph));
    kit_tensor *y = kit_any_scale(graph, kit_result(graph, graph->dtype), 40);
    reduce_input(graph, graph->dtype == PLAIT_F32 ? kit_fill(graph, x, 0, 2) : x, y);
}

static void product(kit_graph *graph)
{
    const kit_shape shape = KIT_SHAPE(kit_between(graph, 1, 3), 2, kit_between(graph, 1, 4));
    reduce_input(graph, kit_fill(graph, kit_input(graph, shape), 0.5, 1.6), NULL);
}

/* Mostly the value that leaves the answer open. */
static void quantifier(kit_graph *graph)
{
    const double lean = graph->op == PLAIT_OP_REDUCE_ALL ? 0.45 : -0.45;
    kit_tensor *x = kit_input(graph, kit_any_shape(graph, 1, 4));
    reduce_input(graph, kit_fill(graph, x, lean, 1 + lean), NULL);
}

static kit_tensor *any_axis(kit_graph *graph, const kit_tensor *x)
{
    const int32_t axis = kit_between(graph, 0, x->info.rank - 1);
    return kit_integer(graph, kit_spell_axis(graph, axis, x->info.rank));
}

static void arg_extremum(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, kit_any_shape(graph, 1, 4));
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, kit_index_dtype(graph)),
                  kit_maybe_extremes(graph, x), any_axis(graph, x));
}

static void cumsum(kit_graph *graph)
{
    const plait_attrs attrs = { .exclusive = kit_one_in(graph, 2),
                                .reverse = kit_one_in(graph, 2) };
    kit_tensor *x = kit_input(graph, kit_any_shape(graph, 2, 4));
    KIT_NODE(graph, graph->op, &attrs, x, any_axis(graph, x));
}

static void top_k(kit_graph *graph)
{
    const kit_shape shape = kit_one_in(graph, 2) ? KIT_SHAPE(2, kit_length(graph, 1500, 3000))
                                                 : kit_any_shape(graph, 1, 3);
    kit_tensor *x = kit_maybe_extremes(graph, kit_input(graph, shape));
    const int32_t most = KIT_PICK(graph, 20, 100, 1000);
    kit_tensor *k = kit_integer(graph, kit_between(graph, 1, MIN(kit_last_dim(x), most)));
    kit_add_node(graph, graph->op, NULL, KIT_LIST(kit_tensor *, x, k),
                 KIT_LIST(kit_tensor *, kit_result_like(graph, x), kit_result(graph, PLAIT_I32)));
}

static kit_tensor *rows(kit_graph *graph)
{
    if (kit_one_in(graph, 4))
        return kit_input(graph, KIT_SHAPE(kit_length(graph, 2, 30), kit_length(graph, 1100, 1100)));
    return kit_input(graph, kit_any_shape(graph, 2, 4));
}

static void softmax(kit_graph *graph)
{
    plait_attrs attrs = { 0 };
    if (graph->op == PLAIT_OP_SOFTMAX)
        attrs.beta = kit_one_in(graph, 3) ? (float)kit_real(graph, 0.3, 2) : 1;
    kit_tensor *x = kit_any_scale(graph, rows(graph), 6);
    /* Past 88, exp overflows unless the row's maximum is taken off first. */
    if (graph->dtype == PLAIT_F32 && attrs.beta == 1 && kit_one_in(graph, 3))
        kit_fill(graph, x, 90, 100);
    KIT_NODE(graph, graph->op, &attrs, x);
}

static void l2_norm(kit_graph *graph)
{
    KIT_NODE(graph, graph->op, NULL, rows(graph));
}

static void response_norm(kit_graph *graph)
{
    const plait_attrs attrs = { .radius = kit_between(graph, 0, 5),
                                .alpha = (float)kit_real(graph, 0.01, 1),
                                .beta = (float)kit_real(graph, 0.3, 1),
                                .bias = (float)kit_real(graph, 0.5, 2) };
    KIT_NODE(graph, graph->op, &attrs, kit_input(graph, kit_any_shape(graph, 4, 4)));
}

static void normalise(kit_graph *graph)
{
    const plait_attrs attrs = { .epsilon = 1e-3F };
    const bool instance = graph->op == PLAIT_OP_INSTANCE_NORM;
    kit_shape shape = kit_any_shape(graph, instance ? 3 : 1, 4);
    const bool image = instance && shape.rank == 4, channels_first = instance && shape.rank == 3;
    shape.dim[image ? 1 : shape.rank - 1] += 7; /* The variance of a few values is unstable. */
    kit_tensor *x = kit_input(graph, shape);
    const kit_shape row = KIT_SHAPE(shape.dim[channels_first ? 1 : shape.rank - 1]);
    kit_tensor *gamma =
        instance || !kit_one_in(graph, 4) ? kit_constant(graph, row, 0.5, 1.5) : NULL;
    if (graph->op == PLAIT_OP_RMS_NORM)
        KIT_NODE(graph, graph->op, &attrs, x, gamma);
    else
        KIT_NODE(graph, graph->op, &attrs, x, gamma,
                 instance || !kit_one_in(graph, 4) ? kit_constant(graph, row, -1, 1) : NULL);
}

static void scaled_dot_product(kit_graph *graph)
{
    const int32_t batch = kit_length(graph, 2, 1), heads = kit_length(graph, 3, 4);
    const int32_t queries = kit_length(graph, 19, 90), keys = kit_length(graph, 35, 130);
    const int32_t depth = kit_length(graph, 20, 48), width = kit_length(graph, 20, 48);
    const plait_attrs attrs = { .scale = 1 / sqrtf((float)depth) };
    const kit_shape mask = kit_narrowed(graph, KIT_SHAPE(batch, heads, queries, keys));
    KIT_NODE(graph, graph->op, &attrs, kit_input(graph, KIT_SHAPE(batch, heads, queries, depth)),
             kit_input(graph, KIT_SHAPE(batch, heads, keys, depth)),
             kit_input(graph, KIT_SHAPE(batch, heads, keys, width)),
             kit_one_in(graph, 2) ? kit_input(graph, mask) : NULL);
}

static void fourier(kit_graph *graph)
{
    const int32_t height = KIT_PICK(graph, 1, 1, 1, 2, 8);
    const int32_t width = 1 << kit_between(graph, 1, graph->large && height == 1 ? 9 : 6);
    const kit_shape shape = KIT_SHAPE(kit_length(graph, 3, 12), height,
                                      KIT_PICK(graph, width, width, width - 1, width + 3));
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, PLAIT_C64), kit_input(graph, shape),
                  KIT_VECTOR(graph, height, width));
}

/* The graph's type is the signal's. */
static void any_fourier(kit_graph *graph)
{
    const plait_attrs attrs = { .reverse = kit_one_in(graph, 2) };
    const int32_t length =
        kit_one_in(graph, 3) ? 1 << kit_between(graph, 0, 6) : kit_length(graph, 40, 300);
    const int32_t usual = attrs.reverse && graph->dtype == PLAIT_F32 ? length / 2 + 1 : length;
    const kit_shape shape = KIT_SHAPE(kit_length(graph, 20, 50),
                                      KIT_PICK(graph, usual, usual, usual / 2 + 1, usual + 3));
    KIT_NODE_INTO(graph, graph->op, &attrs,
                  kit_result(graph, attrs.reverse ? graph->dtype : PLAIT_C64),
                  kit_input_of(graph, attrs.reverse ? PLAIT_C64 : graph->dtype, shape),
                  kit_integer(graph, length));
}

static const kit_generator generators[] = {
    KIT_OPERATOR(MEAN, reduce, IN_NUMBERS, IN_COMMON),
    KIT_OPERATOR(SUM, sum, IN_NUMBERS, 0),
    KIT_OPERATOR(REDUCE_PROD, product, IN_NUMBERS, 0),
    KIT_OPERATOR(REDUCE_MAX, reduce, IN_NUMBERS, 0),
    KIT_OPERATOR(REDUCE_MIN, reduce, IN_NUMBERS, 0),
    KIT_OPERATOR(REDUCE_ANY, quantifier, IN_BOOL, 0),
    KIT_OPERATOR(REDUCE_ALL, quantifier, IN_BOOL, 0),
    KIT_OPERATOR(ARG_MAX, arg_extremum, IN_ANY, 0),
    KIT_OPERATOR(ARG_MIN, arg_extremum, IN_ANY, 0),
    KIT_OPERATOR(CUMSUM, cumsum, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(TOPK_V2, top_k, IN_NUMBERS, 0),
    KIT_OPERATOR(SOFTMAX, softmax, IN_REALS, IN_COMMON),
    KIT_OPERATOR(LOG_SOFTMAX, softmax, IN_REALS, 0),
    KIT_OPERATOR(L2_NORMALIZATION, l2_norm, IN_REALS, 0),
    KIT_OPERATOR(LOCAL_RESPONSE_NORMALIZATION, response_norm, IN_F32, 0),
    KIT_OPERATOR(LAYER_NORM, normalise, IN_F32, 0),
    KIT_OPERATOR(RMS_NORM, normalise, IN_F32, 0),
    KIT_OPERATOR(INSTANCE_NORM, normalise, IN_F32, 0),
    KIT_OPERATOR(SDPA, scaled_dot_product, IN_F32, 0),
    KIT_OPERATOR(RFFT2D, fourier, IN_F32, 0),
    KIT_OPERATOR(FFT, any_fourier, IN_F32 | IN_C64, 0),
};
const kit_family kit_reductions = { generators, COUNT_OF(generators) };
