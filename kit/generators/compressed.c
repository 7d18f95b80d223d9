/* Fully connected layers on float32 whose weights are stored in few bits. */
#include "kit/generators/layers.h"

#include <math.h>

enum { BLOCK = 32 };

/* A scale for each block or, with none, each row. It keeps a row's sum near unit size. */
static kit_tensor *scaled_weights(kit_graph *graph, plait_dtype dtype, kit_shape shape,
                                  int32_t block, bool centred)
{
    kit_tensor *weights = kit_new_tensor(graph, KIT_INPUT, dtype, shape);
    const kit_bounds bounds = kit_bounds_of(dtype);
    kit_fill(graph, weights, bounds.low, bounds.high);
    const size_t count = (size_t)shape.dim[0] * (size_t)(block ? shape.dim[1] / block : 1);
    float *scales = kit_alloc(graph, count, sizeof *scales);
    int32_t *zeros = kit_alloc(graph, count, sizeof *zeros);
    /* LiteRT's quantiser rounds the scales of blocks to bfloat16. */
    const uint32_t kept_bits = block && kit_one_in(graph, 2) ? 0xffff0000 : UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        scales[i] = (float)(kit_real(graph, 0.6, 1.4) / bounds.high / sqrt(shape.dim[1]));
        scales[i] = float_from_bits(bits_of_float(scales[i]) & kept_bits);
        zeros[i] = centred ? 0 : kit_between(graph, -3, 3);
    }
    weights->info.quant = (plait_quant){ count, scales, zeros, 0, block };
    return kit_make_constant(graph, weights);
}

static kit_tensor *activations(kit_graph *graph, int32_t depth)
{
    /* Kernels take offsets out of their sums, which makes NaN of an infinity. */
    graph->special_values = false;
    return kit_input(graph,
                     KIT_SHAPE(kit_one_in(graph, 3) ? 1 : kit_length(graph, 11, 150), depth));
}

static void finish_layer(kit_graph *graph, kit_tensor *x, kit_tensor *weights)
{
    const bool residual = kit_one_in(graph, 3);
    const plait_attrs attrs = { .activation = residual ? PLAIT_ACT_NONE : kit_any_clamp(graph),
                                .asymmetric_inputs = kit_one_in(graph, 2) };
    kit_tensor *bias =
        kit_one_in(graph, 2) ? NULL : kit_bias(graph, x, weights, weights->info.dim[0]);
    kit_tensor *y = KIT_NODE(graph, PLAIT_OP_FULLY_CONNECTED, &attrs, x, weights, bias);
    if (residual)
        kit_combine(graph, PLAIT_OP_ADD, y, kit_input(graph, kit_shape_of(y)),
                    kit_any_clamp(graph));
}

static void blockwise_dense(kit_graph *graph)
{
    const plait_dtype dtype = kit_one_in(graph, 4) ? PLAIT_I8 : PLAIT_I4;
    const int32_t block = BLOCK * KIT_PICK(graph, 1, 1, 2, 4);
    kit_tensor *x = activations(graph, block * kit_length(graph, 4, 9));
    const kit_shape shape = KIT_SHAPE(kit_length(graph, 70, 200), kit_last_dim(x));
    finish_layer(graph, x, scaled_weights(graph, dtype, shape, block, true));
}

/* A backend may widen a small matrix once, so some have over 2^16 weights. */
static int32_t columns_for(kit_graph *graph, int32_t depth, int32_t few)
{
    return kit_one_in(graph, 3) ? few : few + (1 << 16) / depth;
}

/* Enough rows for several tiles, as in a prompt or an encoder. */
static void prompt_int4_dense(kit_graph *graph)
{
    const int32_t block = BLOCK * KIT_PICK(graph, 0, 0, 1, 2);
    const int32_t depth =
        block ? block * kit_between(graph, 1, 3) : 2 * kit_between(graph, 90, 150);
    graph->special_values = false;
    kit_tensor *x = kit_input(graph, KIT_SHAPE(kit_between(graph, 17, 45), depth));
    const int32_t few = kit_between(graph, 5, 70);
    const kit_shape shape = KIT_SHAPE(block ? few : columns_for(graph, depth, few), depth);
    finish_layer(graph, x, scaled_weights(graph, PLAIT_I4, shape, block, true));
}

/* One row, as in decoding. */
static void token_int4_dense(kit_graph *graph)
{
    const int32_t block = BLOCK * KIT_PICK(graph, 0, 1, 1, 2);
    graph->special_values = false;
    kit_tensor *x = kit_input(graph, KIT_SHAPE(1, 2 * BLOCK * kit_between(graph, 1, 5)));
    const kit_shape shape = KIT_SHAPE(kit_between(graph, 130, 700), kit_last_dim(x));
    finish_layer(graph, x, scaled_weights(graph, PLAIT_I4, shape, block, true));
}

/* The weights are dequantised, so the activations stay float32. */
static void weight_only_dense(kit_graph *graph)
{
    const plait_dtype dtype = kit_one_in(graph, 2) ? PLAIT_I8 : PLAIT_I4;
    const int32_t depth = 30 + kit_length(graph, 90, 300);
    kit_tensor *x = activations(graph, depth);
    const kit_shape shape = KIT_SHAPE(columns_for(graph, depth, kit_length(graph, 70, 200)), depth);
    kit_tensor *stored = scaled_weights(graph, dtype, shape, 0, kit_one_in(graph, 2));
    finish_layer(
        graph, x,
        KIT_NODE_INTO(graph, PLAIT_OP_DEQUANTIZE, NULL, kit_result(graph, PLAIT_F32), stored));
}

/* A block is a float16 scale, and then any bytes. */
static kit_tensor *ggml_weights(kit_graph *graph)
{
    const plait_dtype dtype = kit_one_in(graph, 2) ? PLAIT_Q4_0 : PLAIT_Q8_0;
    const kit_shape shape = KIT_SHAPE(kit_length(graph, 70, 200), BLOCK * kit_length(graph, 4, 12));
    kit_tensor *weights = kit_new_tensor(graph, KIT_INPUT, dtype, shape);
    const size_t block_bytes = plait_dtype_bytes(dtype, BLOCK);
    const double step = (dtype == PLAIT_Q4_0 ? 0.2 : 0.01) / sqrt(shape.dim[1]);
    uint8_t *bytes = weights->value;
    for (size_t at = 0; at < plait_tensor_bytes(&weights->info); at += block_bytes) {
        const uint16_t scale = half_from_float((float)kit_real(graph, -step, step));
        memcpy(bytes + at, &scale, sizeof scale);
        for (size_t i = sizeof scale; i < block_bytes; i++)
            bytes[at + i] = (uint8_t)kit_between(graph, 0, UINT8_MAX);
    }
    return kit_make_constant(graph, weights);
}

static void ggml_dense(kit_graph *graph)
{
    kit_tensor *weights = ggml_weights(graph);
    finish_layer(graph, activations(graph, kit_last_dim(weights)), weights);
}

static void ggml_embedding(kit_graph *graph)
{
    kit_tensor *table = ggml_weights(graph);
    kit_tensor *tokens =
        kit_new_tensor(graph, KIT_INPUT, PLAIT_I32, KIT_SHAPE(kit_length(graph, 5, 40)));
    KIT_NODE_INTO(graph, PLAIT_OP_GATHER, NULL, kit_result(graph, PLAIT_F32), table,
                  kit_fill(graph, tokens, 0, table->info.dim[0] - 1));
}

static const kit_generator generators[] = {
    KIT_CHAIN(blockwise_dense, IN_F32, 0),   KIT_CHAIN(token_int4_dense, IN_F32, 0),
    KIT_CHAIN(weight_only_dense, IN_F32, 0), KIT_CHAIN(ggml_dense, IN_F32, 0),
    KIT_CHAIN(ggml_embedding, IN_F32, 0),    KIT_CHAIN(prompt_int4_dense, IN_F32, 0),
};
const kit_family kit_compressed = { generators, COUNT_OF(generators) };
