/* The operators on quantised tensors. Most are a float operator between a dequantisation and a
 * quantisation, which layer.h then takes away again. */
#include "import/onnx/ops/layer.h"

static scaling scaling_by_attributes(builder *b)
{
    scaling how = scaling_at(b, 1, integer_attribute(b, "axis", 1));
    how.block = integer_attribute(b, "block_size", 0);
    return how;
}

static plait_dtype stored_type(scaling how)
{
    return how.zero_point ? how.zero_point->dtype : PLAIT_U8;
}

static void expand_quantise(builder *b)
{
    const scaling how = scaling_by_attributes(b);
    give(b, 0, quantised(b, input(b, 0), how, type_attribute(b, "output_dtype", stored_type(how))));
}

static void expand_dequantise(builder *b)
{
    value y = dequantised(b, input(b, 0), scaling_by_attributes(b));
    give(b, 0, cast(b, y, type_attribute(b, "output_dtype", y->dtype)));
}

static void expand_dynamic_quantise(builder *b)
{
    value x = input(b, 0);
    value low =
        FORMULA(b, "x: min(x, 0)", squeezed(b, reduced(b, PLAIT_OP_REDUCE_MIN, x, ~0U), ~0U));
    value high =
        FORMULA(b, "x: max(x, 0)", squeezed(b, reduced(b, PLAIT_OP_REDUCE_MAX, x, ~0U), ~0U));
    value scale = FORMULA(b, "low, high: where(high == low, 1, (high - low) / 255)", low, high);
    value zero_point = FORMULA(b, "low, scale: round(-low / scale)", low, scale);
    give(b, 0,
         cast(b, FORMULA(b, "x, scale, zero: round(x / scale) + zero", x, scale, zero_point),
              PLAIT_U8));
    give(b, 1, scale);
    give(b, 2, cast(b, zero_point, PLAIT_U8));
}

/* Input i, which its scale and zero point follow. */
static value real_input(builder *b, int32_t i, int32_t axis)
{
    return dequantised(b, input(b, i), scaling_at(b, i + 1, axis));
}

/* Inputs i and i + 1 say how the result is to be quantised. */
static scaling expect_result(builder *b, int32_t i)
{
    const scaling how = scaling_at(b, i, 1);
    b->result_grid = grid_of(b, how, stored_type(how));
    return how;
}

static void give_quantised(builder *b, value y, scaling how)
{
    give(b, 0, quantised(b, y, how, how.zero_point ? how.zero_point->dtype : b->in[0]->dtype));
}

/* A bias of int32 has the product of the two operands' scales. */
static value real_bias(builder *b, int32_t i)
{
    enum { X_SCALE = 1, W_SCALE = 4 };
    if (!optional(b, i))
        return NULL;
    const bool lasting = begin_lasting(b);
    value bias = FORMULA(b, "bias, x, w: bias * (x * w)", cast(b, input(b, i), PLAIT_F32),
                         input(b, X_SCALE), input(b, W_SCALE));
    end_lasting(b, lasting);
    return bias;
}

static void expand_linear_conv(builder *b)
{
    const scaling how = expect_result(b, 6);
    give_quantised(
        b, convolved(b, real_input(b, 0, 1), real_input(b, 3, 0), real_bias(b, 8), false), how);
}

static void expand_linear_matmul(builder *b)
{
    const scaling how = expect_result(b, 6);
    give_quantised(b, multiplied(b, real_input(b, 0, -2), real_input(b, 3, -1), NULL, false), how);
}

static void expand_linear_gemm(builder *b)
{
    const scaling how = optional(b, 7) ? expect_result(b, 7) : (scaling){ NULL };
    value bias = real_bias(b, 6), w = real_input(b, 3, !integer_attribute(b, "transB", 0));
    implemented(b, !bias || real_attribute(b, "alpha", 1) == 1, "a bias together with alpha");
    value y = general_product(b, real_input(b, 0, 0), w, bias);
    if (how.scale)
        give_quantised(b, y, how);
    else
        give(b, 0, y);
}

static void expand_linear_binary(builder *b)
{
    give_quantised(b,
                   applied(b, b->node->op->code, VALUES(real_input(b, 0, 1), real_input(b, 3, 1))),
                   scaling_at(b, 6, 1));
}

static void expand_linear_unary(builder *b)
{
    give_quantised(b, FORMULA(b, b->node->op->formula, real_input(b, 0, 1)), scaling_at(b, 3, 1));
}

static void expand_linear_pool(builder *b)
{
    value x = real_input(b, 0, 1);
    give_quantised(b, b->node->op->code ? globally_pooled(b, x, PLAIT_OP_MEAN) : averaged(b, x),
                   scaling_at(b, 3, 1));
}

static void expand_linear_softmax(builder *b)
{
    value x = real_input(b, 0, 1);
    const int32_t axis = axis_attribute(b, -1, x->rank);
    implemented(b, integer_attribute(b, "opset", 13) >= 13 || axis == x->rank - 1,
                "a softmax of several axes");
    give_quantised(b, softmax_along(b, PLAIT_OP_SOFTMAX, x, axis), scaling_at(b, 3, 1));
}

static void expand_linear_concat(builder *b)
{
    enum { FIRST_PART = 2, INPUTS_PER_PART = 3 };
    const int32_t count = MAX((b->node->in_count - FIRST_PART) / INPUTS_PER_PART, 1);
    value *parts = scratch(b, (size_t)count, sizeof(value));
    for (int32_t i = 0; i < count; i++)
        parts[i] = real_input(b, FIRST_PART + i * INPUTS_PER_PART, 1);
    value y = concatenated(b, (values){ count, parts }, integer_attribute(b, "axis", 0));
    give(b, 0, quantised(b, y, scaling_at(b, 0, 1), input(b, 1)->dtype));
}

/* Its inputs are x, the weights, their scale and zero point, and a bias. */
static void expand_dynamic_matmul(builder *b)
{
    give(b, 0, multiplied(b, input(b, 0), real_input(b, 1, -1), optional(b, 4), true));
}

static void expand_dynamic_conv(builder *b)
{
    give(b, 0, convolved(b, input(b, 0), real_input(b, 1, 0), NULL, true));
}

static void expand_matmul_to_float(builder *b)
{
    value x = dequantised(b, input(b, 0), (scaling){ input(b, 2), optional(b, 4), -2 });
    value w = dequantised(b, input(b, 1), (scaling){ input(b, 3), optional(b, 5), -1 });
    give(b, 0, multiplied(b, x, w, optional(b, 6), true));
}

/* Input i less its zero point, input i + 2, which lies `axes_after` from the last axis. Sums of
 * these are exact in float32 up to a depth of 256, and in float64 beyond. */
static value centred(builder *b, int32_t i, int32_t axes_after, size_t depth)
{
    enum { MOST_EXACT_DEPTH = 256 };
    const plait_dtype dtype = depth <= MOST_EXACT_DEPTH ? PLAIT_F32 : PLAIT_F64;
    const bool lasting = begin_lasting_for(b, input(b, i));
    value x = cast(b, input(b, i), dtype), zero_point = optional(b, i + 2);
    if (zero_point && plait_element_count(zero_point) == 1)
        zero_point = squeezed(b, zero_point, ~0U);
    if (zero_point)
        x = APPLY(
            b, SUB, x,
            unsqueezed(b, cast(b, zero_point, dtype), 0, zero_point->rank == 1 ? axes_after : 0));
    end_lasting(b, lasting);
    return x;
}

static void expand_integer_matmul(builder *b)
{
    value x = ranked_input(b, 0, 1, PLAIT_MAX_RANK);
    const size_t depth = (size_t)x->dim[x->rank - 1];
    give(b, 0,
         cast(b, multiplied(b, centred(b, 0, 1, depth), centred(b, 1, 0, depth), NULL, false),
              PLAIT_I32));
}

/* A quicker algorithm for float32 need not be exact, so the sums are always in float64. */
static void expand_integer_conv(builder *b)
{
    value w = ranked_input(b, 1, 1, PLAIT_MAX_RANK);
    give(b, 0,
         cast(b,
              convolved(b, centred(b, 0, 0, SIZE_MAX), centred(b, 1, w->rank - 1, SIZE_MAX), NULL,
                        false),
              PLAIT_I32));
}

/* A matrix whose rows lie packed in bytes, with a scale for each block along them. */
static value block_weights(builder *b, value packed, int64_t rows, int32_t scale_input)
{
    const int32_t bits = integer_attribute(b, "bits", 4),
                  block = integer_attribute(b, "block_size", 128);
    const bool in_bytes = packed->dtype == PLAIT_U8;
    const plait_dtype dtype = in_bytes && bits == 4 ? PLAIT_U4 : packed->dtype;
    implemented(b, (bits == 4 || bits == 8) && b->writer->is_lasting(packed),
                "other than constant weights of 4 or 8 bits");
    scaling how = scaling_at(b, scale_input, 0);
    const macro_recipe recipe = { b->node, { packed, how.scale, how.zero_point } };
    value known = recalled(b, &recipe);
    if (known)
        return known;
    const int64_t count = (int64_t)plait_element_count(how.scale);
    NEED(b, rows > 0 && block > 0 && count % rows == 0, "its scales do not suit its weights");
    const bool lasting = begin_lasting(b);
    if (how.zero_point && in_bytes) {
        implemented(b, how.zero_point->dtype == PLAIT_U8 && how.zero_point->constant,
                    "a zero point that is no packed constant");
        const int64_t row_bytes = (int64_t)plait_element_count(how.zero_point) / rows;
        const plait_tensor fields = described(b, dtype, SIZES(rows, row_bytes * 8 / bits));
        how.zero_point =
            sliced(b, cast(b, restated(b, how.zero_point, &fields), PLAIT_U8), 1, 0, count / rows);
    }
    how.block = block;
    plait_tensor matrix = described(b, dtype, SIZES(rows, count / rows * block));
    matrix.quant = lasting_scales(b, how, (size_t)count, in_bytes ? 1 << (bits - 1) : 0);
    value w = restated(b, packed, &matrix);
    end_lasting(b, lasting);
    return remembered(b, &recipe, w);
}

static void expand_low_bit_matmul(builder *b)
{
    enum { X, WEIGHTS, SCALES, ZERO_POINTS, GROUPS, BIAS };
    enum { INT8_LEVEL = 4, LEAST_INTEGER_BLOCK = 32 };
    value x = ranked_input(b, X, 1, PLAIT_MAX_RANK),
          w = block_weights(b, input(b, WEIGHTS), integer_attribute(b, "N", 0), SCALES);
    const int32_t depth = integer_attribute(b, "K", 0);
    implemented(b, !optional(b, GROUPS), "g_idx");
    NEED(b, x->dim[x->rank - 1] == depth && depth <= w->dim[1],
         "its input does not suit its weights");
    const bool quantises_x = integer_attribute(b, "accuracy_level", 0) == INT8_LEVEL &&
                             w->dtype == PLAIT_U4 && w->quant.block % LEAST_INTEGER_BLOCK == 0;
    const bool lasting = begin_lasting(b);
    w = quantises_x ? w : as_reals(b, w);
    end_lasting(b, lasting);
    const value in[] = { padded_axis(b, x, -1, 0, w->dim[1] - depth, NULL), w, optional(b, BIAS) };
    give(b, 0,
         add_like_first(b, PLAIT_OP_FULLY_CONNECTED, ATTRS(.keep_dims = true),
                        (values){ in[2] ? 3 : 2, in }));
}

static void expand_low_bit_gather(builder *b)
{
    value table = ranked_input(b, 0, 2, 2);
    implemented(b,
                checked_axis(b, integer_attribute(b, "gather_axis", 0), 2) == 0 &&
                    checked_axis(b, integer_attribute(b, "quantize_axis", 1), 2) == 1,
                "other than rows of blocks");
    table = block_weights(b, table, table->dim[0], 2);
    give(b, 0,
         NODE_AS(b, GATHER, NULL, TYPED(PLAIT_F32), table,
                 from_start(b, input(b, 1), table->dim[0])));
}

const onnx_op onnx_dynamic_conv = { "DynamicQuantizeConv", expand_dynamic_conv,
                                    .traits = ONNX_TAKES_ADDEND };

const onnx_op onnx_quantise_ops[] = {
    { "ConvInteger", expand_integer_conv },
    { "DequantizeLinear", expand_dequantise },
    { "DynamicQuantizeLinear", expand_dynamic_quantise },
    { "MatMulInteger", expand_integer_matmul },
    { "QLinearConv", expand_linear_conv },
    { "QLinearMatMul", expand_linear_matmul },
    { "QuantizeLinear", expand_quantise },
    { "DequantizeLinear", expand_dequantise, .traits = ONNX_MICROSOFT },
    { "DynamicQuantizeMatMul", expand_dynamic_matmul,
      .traits = ONNX_MICROSOFT | ONNX_TAKES_ADDEND },
    { "GatherBlockQuantized", expand_low_bit_gather, .traits = ONNX_MICROSOFT },
    { "MatMulIntegerToFloat", expand_matmul_to_float, .traits = ONNX_MICROSOFT },
    { "MatMulNBits", expand_low_bit_matmul, .traits = ONNX_MICROSOFT },
    { "QGemm", expand_linear_gemm, .traits = ONNX_MICROSOFT },
    { "QLinearAdd", expand_linear_binary, 0, ONNX_MICROSOFT, PLAIT_OP_ADD },
    { "QLinearAveragePool", expand_linear_pool, .traits = ONNX_MICROSOFT },
    { "QLinearConcat", expand_linear_concat, .traits = ONNX_MICROSOFT },
    { "QLinearGlobalAveragePool", expand_linear_pool, 0, ONNX_MICROSOFT, PLAIT_OP_MEAN },
    { "QLinearLeakyRelu", expand_linear_unary, 0, ONNX_MICROSOFT,
      .formula = "x: where(x < 0, x * {alpha 0.01}, x)" },
    { "QLinearMul", expand_linear_binary, 0, ONNX_MICROSOFT, PLAIT_OP_MUL },
    { "QLinearSigmoid", expand_linear_unary, 0, ONNX_MICROSOFT, .formula = "x: sigmoid(x)" },
    { "QLinearSoftmax", expand_linear_softmax, .traits = ONNX_MICROSOFT },
    { "QuantizeLinear", expand_quantise, .traits = ONNX_MICROSOFT },
    { NULL },
};
