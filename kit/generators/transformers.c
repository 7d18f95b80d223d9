/* The parts of a transformer, spelled out in plain operators as converters write them. */
#include "kit/generators/layers.h"

#include <float.h>
#include <math.h>

static kit_tensor *tokens(kit_graph *graph, int32_t width)
{
    return kit_input(graph, KIT_SHAPE(kit_length(graph, 2, 1), kit_length(graph, 19, 80), width));
}

static kit_tensor *row_mean(kit_graph *graph, kit_tensor *x)
{
    const plait_attrs attrs = { .keep_dims = true };
    return KIT_NODE(graph, PLAIT_OP_MEAN, &attrs, x,
                    KIT_VECTOR(graph, kit_spell_axis(graph, x->info.rank - 1, x->info.rank)));
}

static kit_tensor *add(kit_graph *graph, kit_tensor *a, kit_tensor *b)
{
    return kit_combine(graph, PLAIT_OP_ADD, a, b, PLAIT_ACT_NONE);
}

static kit_tensor *multiply(kit_graph *graph, kit_tensor *a, kit_tensor *b)
{
    return kit_combine(graph, PLAIT_OP_MUL, a, b, PLAIT_ACT_NONE);
}

static kit_tensor *inverse_spread(kit_graph *graph, kit_tensor *squares)
{
    kit_tensor *variance = row_mean(graph, squares);
    return KIT_NODE(graph, PLAIT_OP_RSQRT, NULL, add(graph, variance, kit_number(graph, 1e-3)));
}

static void layer_norm(kit_graph *graph)
{
    kit_tensor *x = tokens(graph, 7 + kit_length(graph, 60, 400));
    if (kit_one_in(graph, 2))
        x = add(graph, x, kit_input(graph, kit_shape_of(x)));
    kit_tensor *gamma = kit_constant(graph, KIT_SHAPE(kit_last_dim(x)), 0.5, 1.5);
    kit_tensor *beta = kit_constant(graph, KIT_SHAPE(kit_last_dim(x)), -1, 1);
    kit_tensor *mean = row_mean(graph, x);
    if (kit_one_in(graph, 2)) {
        kit_tensor *centred = KIT_NODE(graph, PLAIT_OP_SUB, NULL, x, mean);
        kit_tensor *factor = inverse_spread(graph, multiply(graph, centred, centred));
        add(graph, multiply(graph, multiply(graph, centred, factor), gamma), beta);
        return;
    }
    kit_tensor *squares = KIT_NODE(graph, PLAIT_OP_SQUARED_DIFFERENCE, NULL, x, mean);
    kit_tensor *factor = multiply(graph, inverse_spread(graph, squares), gamma);
    kit_tensor *scaled = multiply(graph, x, factor);
    add(graph, scaled, KIT_NODE(graph, PLAIT_OP_SUB, NULL, beta, multiply(graph, mean, factor)));
}

static void rms_norm(kit_graph *graph)
{
    kit_tensor *x = tokens(graph, 7 + kit_length(graph, 60, 400));
    kit_tensor *y = multiply(graph, x, inverse_spread(graph, multiply(graph, x, x)));
    multiply(graph, y, kit_constant(graph, KIT_SHAPE(kit_last_dim(x)), 0.5, 1.5));
}

static kit_tensor *linear(kit_graph *graph, kit_tensor *x, int32_t units)
{
    return kit_dense(graph, x, units, (plait_attrs){ .keep_dims = true });
}

static kit_tensor *swap_heads_and_tokens(kit_graph *graph, kit_tensor *x)
{
    return KIT_NODE(graph, PLAIT_OP_TRANSPOSE, NULL, x, KIT_VECTOR(graph, 0, 2, 1, 3));
}

static kit_tensor *in_heads(kit_graph *graph, kit_tensor *x, int32_t heads)
{
    kit_tensor *y = linear(graph, x, kit_last_dim(x));
    y = kit_reshape(graph, y, KIT_SHAPE(x->info.dim[0], x->info.dim[1], heads, -1));
    return swap_heads_and_tokens(graph, y);
}

static kit_tensor *scores_of(kit_graph *graph, kit_tensor *queries, kit_tensor *keys)
{
    const plait_attrs attrs = { .adjoint_y = kit_one_in(graph, 2) };
    kit_tensor *scale = kit_number(graph, 1 / sqrt(kit_last_dim(keys)));
    const bool scales_first = kit_one_in(graph, 2);
    if (scales_first)
        queries = multiply(graph, queries, scale);
    if (!attrs.adjoint_y)
        keys = KIT_NODE(graph, PLAIT_OP_TRANSPOSE, NULL, keys, KIT_VECTOR(graph, 0, 1, 3, 2));
    kit_tensor *scores = KIT_NODE(graph, PLAIT_OP_BATCH_MATMUL, &attrs, queries, keys);
    return scales_first ? scores : multiply(graph, scores, scale);
}

/* Hides from each query the keys past its position, which is `first` for the first. */
static kit_tensor *causal_mask(kit_graph *graph, int32_t queries, int32_t keys, int32_t first,
                               float fill)
{
    kit_tensor *mask = kit_new_tensor(graph, KIT_INPUT, PLAIT_F32, KIT_SHAPE(queries, keys));
    for (int32_t i = 0; i < queries * keys; i++)
        ((float *)mask->value)[i] = i % keys > first + i / keys ? fill : 0;
    return mask;
}

static kit_tensor *attend(kit_graph *graph, kit_tensor *scores, kit_tensor *values)
{
    kit_tensor *weights = KIT_NODE(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, scores);
    return KIT_NODE(graph, PLAIT_OP_BATCH_MATMUL, NULL, weights, values);
}

/* Masks are added or select, and may hide every key from the first queries. */
static void masked_attention(kit_graph *graph)
{
    static const float fills[] = { -FLT_MAX, -INFINITY, -1e30F };
    const int32_t heads = kit_length(graph, 3, 2), depth = kit_length(graph, 18, 24);
    const int32_t queries = kit_one_in(graph, 3) ? 1 : kit_length(graph, 40, 130);
    const int32_t keys = queries + kit_between(graph, 0, 30), first = kit_between(graph, -2, 9);
    const float fill = fills[kit_between(graph, 0, COUNT_OF(fills) - 1)];
    kit_tensor *q = kit_input(graph, KIT_SHAPE(1, heads, queries, depth));
    kit_tensor *scores = scores_of(graph, q, kit_input(graph, KIT_SHAPE(1, heads, keys, depth)));
    kit_tensor *mask = causal_mask(graph, queries, keys, first, fill);
    if (kit_one_in(graph, 2)) {
        scores = add(graph, scores, mask);
    } else {
        kit_tensor *seen = KIT_NODE(graph, PLAIT_OP_EQUAL, NULL, mask, kit_number(graph, 0));
        kit_tensor *filler = kit_new_tensor(graph, KIT_CONSTANT, PLAIT_F32, KIT_SCALAR);
        *(float *)filler->value = fill;
        scores = KIT_NODE_INTO(graph, PLAIT_OP_SELECT_V2, NULL, kit_result_like(graph, scores),
                               seen, scores, filler);
    }
    attend(graph, scores, kit_input(graph, KIT_SHAPE(1, heads, keys, depth)));
}

static void attention(kit_graph *graph)
{
    const int32_t heads = kit_length(graph, 3, 4);
    kit_tensor *x = tokens(graph, heads * kit_length(graph, 18, 24));
    kit_tensor *queries = in_heads(graph, x, heads), *keys = in_heads(graph, x, heads);
    kit_tensor *values = in_heads(graph, x, heads), *scores = scores_of(graph, queries, keys);
    if (kit_one_in(graph, 2)) {
        kit_tensor *mask = kit_input(graph, kit_narrowed(graph, kit_shape_of(scores)));
        scores = add(graph, scores, kit_maybe_constant(graph, mask));
    }
    kit_tensor *y = attend(graph, scores, values);
    y = kit_reshape(graph, swap_heads_and_tokens(graph, y), kit_shape_of(x));
    add(graph, x, linear(graph, y, kit_last_dim(x)));
}

/* Writes new tokens into a cache, and repeats each of its heads for a group of queries. */
static kit_tensor *cached(kit_graph *graph, kit_shape cache, int32_t tokens, int32_t first,
                          int32_t group)
{
    const int32_t keys = cache.dim[1], heads = cache.dim[2], depth = cache.dim[3];
    kit_tensor *x = KIT_NODE(graph, PLAIT_OP_DYNAMIC_UPDATE_SLICE, NULL, kit_input(graph, cache),
                             kit_input(graph, KIT_SHAPE(1, tokens, heads, depth)),
                             KIT_VECTOR(graph, 0, first, 0, 0));
    x->exported = true;
    x = kit_reshape(graph, swap_heads_and_tokens(graph, x), KIT_SHAPE(1, heads, 1, keys, depth));
    x = KIT_NODE(graph, PLAIT_OP_BROADCAST_TO, NULL, x,
                 KIT_VECTOR(graph, 1, heads, group, keys, depth));
    return kit_reshape(graph, x, KIT_SHAPE(1, heads * group, keys, depth));
}

static void cached_attention(kit_graph *graph)
{
    const int32_t tokens = kit_one_in(graph, 2) ? 1 : kit_length(graph, 19, 70);
    const int32_t first = kit_between(graph, 0, KIT_PICK(graph, 20, 700)),
                  keys = first + tokens + kit_between(graph, 0, 40);
    const int32_t heads = kit_length(graph, 2, 3), group = kit_between(graph, 1, 3);
    const kit_shape cache = KIT_SHAPE(1, keys, heads, kit_length(graph, 18, 64));
    kit_tensor *queries = kit_input(graph, KIT_SHAPE(1, heads * group, tokens, cache.dim[3]));
    kit_tensor *scores = scores_of(graph, queries, cached(graph, cache, tokens, first, group));
    scores = add(graph, scores, causal_mask(graph, tokens, keys, first, -FLT_MAX));
    attend(graph, scores, cached(graph, cache, tokens, first, group));
}

/* Each head has a group of queries as its rows, and its values are stored transposed. */
static void grouped_decoding(kit_graph *graph)
{
    const int32_t heads = kit_length(graph, 3, 8), group = kit_between(graph, 2, 5);
    const int32_t depth = kit_length(graph, 70, 128), keys = kit_between(graph, 1, 300);
    kit_tensor *queries = kit_input(graph, KIT_SHAPE(1, heads, group, depth));
    kit_tensor *scores =
        scores_of(graph, queries, kit_input(graph, KIT_SHAPE(1, heads, keys, depth)));
    scores = add(graph, scores, causal_mask(graph, 1, keys, kit_between(graph, 0, keys), -FLT_MAX));
    kit_tensor *weights = KIT_NODE(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, scores);
    KIT_NODE(graph, PLAIT_OP_BATCH_MATMUL, &(plait_attrs){ .adjoint_y = true }, weights,
             kit_input(graph, KIT_SHAPE(1, heads, depth, keys)));
}

/* One row, and weights too large for a core's own caches. */
static void token_projection(kit_graph *graph)
{
    kit_tensor *x = kit_input(graph, KIT_SHAPE(1, 1, kit_between(graph, 400, 600)));
    kit_tensor *y = linear(graph, x, kit_between(graph, 700, 900));
    if (kit_one_in(graph, 2))
        add(graph, y, kit_input(graph, kit_shape_of(y)));
}

static void tanh_gelu(kit_graph *graph)
{
    kit_tensor *x = kit_fill(graph, tokens(graph, kit_length(graph, 40, 100)), -6, 6);
    kit_tensor *cube = multiply(graph, multiply(graph, x, x), x);
    kit_tensor *inner = add(graph, x, multiply(graph, cube, kit_number(graph, 0.044715)));
    inner = multiply(graph, inner, kit_number(graph, sqrt(M_2_PI)));
    kit_tensor *curve = KIT_NODE(graph, PLAIT_OP_TANH, NULL, inner);
    kit_tensor *gate = add(graph, curve, kit_number(graph, 1));
    multiply(graph, multiply(graph, x, kit_number(graph, 0.5)), gate);
}

static void rotary_embedding(kit_graph *graph)
{
    const int32_t half = kit_length(graph, 20, 32);
    kit_tensor *x = tokens(graph, 2 * half);
    const kit_shape table = KIT_SHAPE(x->info.dim[1], 2 * half);
    kit_tensor *second = KIT_NODE(graph, PLAIT_OP_NEG, NULL, kit_part(graph, x, 2, half, half));
    kit_tensor *turned = KIT_NODE(graph, PLAIT_OP_CONCATENATION, &(plait_attrs){ .axis = -1 },
                                  second, kit_part(graph, x, 2, 0, half));
    kit_tensor *across = multiply(graph, turned, kit_input(graph, table));
    add(graph, multiply(graph, x, kit_input(graph, table)), across);
}

static void feed_forward(kit_graph *graph)
{
    kit_tensor *x = tokens(graph, kit_length(graph, 40, 100));
    const plait_attrs gelu = { .approximate = kit_one_in(graph, 2) };
    kit_tensor *y = linear(graph, x, 3 * kit_last_dim(x));
    y = kit_one_in(graph, 2) ? KIT_NODE(graph, PLAIT_OP_GELU, &gelu, y)
                             : kit_any_activation(graph, y);
    if (kit_one_in(graph, 3))
        y = multiply(graph, y, linear(graph, x, kit_last_dim(y)));
    add(graph, x, linear(graph, y, kit_last_dim(x)));
}

static const kit_generator generators[] = {
    KIT_CHAIN(layer_norm, IN_F32, 0),
    KIT_CHAIN(rms_norm, IN_F32, 0),
    KIT_CHAIN(attention, IN_F32 | IN_DYNAMIC | IN_I8, 0),
    KIT_CHAIN(cached_attention, IN_F32, 0),
    KIT_CHAIN(masked_attention, IN_F32, 0),
    KIT_CHAIN(grouped_decoding, IN_F32, 0),
    KIT_CHAIN(token_projection, IN_F32 | IN_DYNAMIC | IN_I8, 0),
    KIT_CHAIN(tanh_gelu, IN_F32, 0),
    KIT_CHAIN(rotary_embedding, IN_F32, 0),
    KIT_CHAIN(feed_forward, IN_F32 | IN_F16 | IN_DYNAMIC | IN_I8, 0),
};
const kit_family kit_transformers = { generators, COUNT_OF(generators) };
