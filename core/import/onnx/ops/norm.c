/* The normalisations. */
#include "import/onnx/ops/families.h"

static unsigned axes_from(int32_t axis, int32_t rank)
{
    return (1U << rank) - (1U << axis);
}

static value per_channel(builder *b, value x, int32_t i)
{
    return unsqueezed(b, ranked_input(b, i, 1, 1), 0, x->rank - 2);
}

static value epsilon_of(builder *b, value x)
{
    return scalar(b, x->dtype, real_attribute(b, "epsilon", 1e-5F));
}

static value variance_of(builder *b, value x, value mean, unsigned axes)
{
    return reduced(b, PLAIT_OP_MEAN, FORMULA(b, "x, mean: square(x - mean)", x, mean), axes);
}

static void expand_batch_norm(builder *b)
{
    enum { X, SCALE, BIAS, MEAN, VARIANCE };
    value x = ranked_input(b, X, 2, PLAIT_MAX_RANK);
    implemented(b, !integer_attribute(b, "training_mode", 0) && integer_attribute(b, "spatial", 1),
                "training");
    const bool lasting = begin_lasting(b);
    value in[VARIANCE + 1];
    for (int32_t i = SCALE; i <= VARIANCE; i++)
        in[i] = cast(b, per_channel(b, x, i), x->dtype);
    value factor = FORMULA(b, "scale, variance, e: scale / sqrt(variance + e)", in[SCALE],
                           in[VARIANCE], epsilon_of(b, x));
    value shift =
        FORMULA(b, "bias, mean, factor: bias - mean * factor", in[BIAS], in[MEAN], factor);
    end_lasting(b, lasting);
    give(b, 0, FORMULA(b, "x, factor, shift: x * factor + shift", x, factor, shift));
}

static void expand_instance_norm(builder *b)
{
    value x = ranked_input(b, 0, 3, PLAIT_MAX_RANK);
    const layout form = image_layout(x->rank);
    const plait_attrs attrs = { .epsilon = real_attribute(b, "epsilon", 1e-5F) };
    give(b, 0,
         as_seen(b, &form,
                 NODE(b, INSTANCE_NORM, &attrs, as_stored(b, &form, x), input(b, 1), input(b, 2))));
}

static bool is_last_axis_vector(value coefficients, value x)
{
    return !coefficients ||
           (coefficients->rank == 1 && coefficients->dim[0] == x->dim[x->rank - 1] &&
            coefficients->dtype == x->dtype);
}

static value normalised(builder *b, plait_op op, value x, int32_t axis, value scale, value bias,
                        float epsilon)
{
    const plait_attrs attrs = { .epsilon = epsilon };
    if (axis == x->rank - 1 && is_last_axis_vector(scale, x) && is_last_axis_vector(bias, x)) {
        const layout form = layout_ending_with(b, x, axis);
        const value in[] = { as_stored(b, &form, x), scale, bias };
        return as_seen(b, &form, add_like_first(b, op, &attrs, (values){ bias ? 3 : 2, in }));
    }
    const sizes rows =
        SIZES((int64_t)elements_between(x, 0, axis), (int64_t)elements_between(x, axis, x->rank));
    value y = reshaped(b, add_like_first(b, op, &attrs, VALUES(reshaped(b, x, rows))), shape_of(x));
    y = scale ? APPLY(b, MUL, y, cast(b, scale, y->dtype)) : y;
    return bias ? APPLY(b, ADD, y, cast(b, bias, y->dtype)) : y;
}

static void expand_layer_norm(builder *b)
{
    value x = input(b, 0);
    const plait_op op = b->node->op->code;
    const int32_t axis = axis_attribute(b, -1, x->rank);
    give(b, 0,
         normalised(b, op, x, axis, input(b, 1), optional(b, 2),
                    real_attribute(b, "epsilon", 1e-5F)));
    if (op != PLAIT_OP_LAYER_NORM || (!gives(b, 1) && !gives(b, 2)))
        return;
    value mean = reduced(b, PLAIT_OP_MEAN, x, axes_from(axis, x->rank));
    give(b, 1, mean);
    give(b, 2,
         FORMULA(b, "variance, e: rsqrt(variance + e)",
                 variance_of(b, x, mean, axes_from(axis, x->rank)), epsilon_of(b, x)));
}

/* The inputs are x, skip, scale, then beta unless the norm is RMS, and a bias. */
static void expand_skip_norm(builder *b)
{
    enum { SUM_OUTPUT = 3 };
    const plait_op op = b->node->op->code;
    const bool centred = op == PLAIT_OP_LAYER_NORM;
    value x = ranked_input(b, 0, 1, PLAIT_MAX_RANK), bias = optional(b, centred ? 4 : 3);
    value sum = APPLY(b, ADD, bias ? APPLY(b, ADD, x, bias) : x, input(b, 1));
    give(b, 0,
         normalised(b, op, sum, sum->rank - 1, input(b, 2), centred ? optional(b, 3) : NULL,
                    real_attribute(b, "epsilon", 1e-12F)));
    give(b, SUM_OUTPUT, sum);
}

static void expand_embedding_norm(builder *b)
{
    enum { IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, SCALE, BIAS, MASK, POSITION_IDS };
    value ids = ranked_input(b, IDS, 2, 2), places = optional(b, POSITION_IDS),
          mask = optional(b, MASK);
    places = places ? places : counting(b, PLAIT_I32, ids->dim[1], 0);
    value sum = APPLY(b, ADD, gathered(b, ranked_input(b, WORDS, 2, 2), 0, ids),
                      gathered(b, ranked_input(b, POSITIONS, 2, 2), 0, places));
    if (optional(b, SEGMENT_IDS))
        sum = APPLY(b, ADD, sum,
                    gathered(b, ranked_input(b, SEGMENTS, 2, 2), 0, input(b, SEGMENT_IDS)));
    (void)attribute(b, "mask_index_type");
    give(b, 0,
         normalised(b, PLAIT_OP_LAYER_NORM, sum, sum->rank - 1, input(b, SCALE), input(b, BIAS),
                    real_attribute(b, "epsilon", 1e-12F)));
    give(b, 1,
         mask ? squeezed(b, reduced(b, PLAIT_OP_SUM, mask, 1U << 1), 1U << 1)
              : filled(b, SIZES(ids->dim[0]), scalar(b, PLAIT_I32, 0)));
    give(b, 2, sum);
}

/* Before opset 21, the scale and the bias are those of each group and not of each channel. */
static void expand_group_norm(builder *b)
{
    value x = ranked_input(b, 0, 2, PLAIT_MAX_RANK);
    const int64_t groups = integer_attribute(b, "num_groups", 0);
    NEED(b, groups > 0 && x->dim[1] % groups == 0,
         "its %d channels do not divide into %" PRId64 " groups", x->dim[1], groups);
    const sizes shape =
        SIZES(x->dim[0], groups, x->dim[1] / groups, (int64_t)elements_between(x, 2, x->rank));
    value grouped = reshaped(b, x, shape),
          mean = reduced(b, PLAIT_OP_MEAN, grouped, axes_from(2, 4));
    const sizes each = SIZES(groups, b->node->opset < 21 ? 1 : shape.at[2], 1);
    value y = FORMULA(
        b, "x, mean, variance, e, scale, bias: (x - mean) * (rsqrt(variance + e) * scale) + bias",
        grouped, mean, variance_of(b, grouped, mean, axes_from(2, 4)), epsilon_of(b, x),
        reshaped(b, input(b, 1), each), reshaped(b, input(b, 2), each));
    give(b, 0, reshaped(b, y, shape_of(x)));
}

static void expand_mean_variance_norm(builder *b)
{
    value x = input(b, 0);
    sizes listed;
    const unsigned axes =
        checked_axes(b, list_operand(b, "axes", -1, &listed) ? listed : SIZES(0, 2, 3), x->rank);
    value mean = reduced(b, PLAIT_OP_MEAN, x, axes);
    give(b, 0,
         FORMULA(b, "x, mean, variance: (x - mean) / (sqrt(variance) + {epsilon 0.000000001})", x,
                 mean, variance_of(b, x, mean, axes)));
}

static void expand_lp_norm(builder *b)
{
    value x = input(b, 0);
    const unsigned axes = 1U << axis_attribute(b, -1, x->rank);
    value length = integer_attribute(b, "p", 2) == 1
                       ? reduced(b, PLAIT_OP_SUM, APPLY(b, ABS, x), axes)
                       : APPLY(b, SQRT, reduced(b, PLAIT_OP_SUM, APPLY(b, SQUARE, x), axes));
    give(b, 0, FORMULA(b, "x, length: x / where(length == 0, 1, length)", x, length));
}

static void expand_local_response_norm(builder *b)
{
    value x = ranked_input(b, 0, 3, PLAIT_MAX_RANK);
    const int32_t size = integer_attribute(b, "size", 0);
    implemented(b, size > 0 && size % 2, "a size that is not odd");
    const layout form = image_layout(x->rank);
    const plait_attrs attrs = { .radius = size / 2,
                                .alpha = real_attribute(b, "alpha", 1e-4F) / (float)size,
                                .beta = real_attribute(b, "beta", 0.75F),
                                .bias = real_attribute(b, "bias", 1) };
    give(b, 0,
         as_seen(b, &form, NODE(b, LOCAL_RESPONSE_NORMALIZATION, &attrs, as_stored(b, &form, x))));
}

const onnx_op onnx_norm_ops[] = {
    { "BatchNormalization", expand_batch_norm },
    { "GroupNormalization", expand_group_norm },
    { "InstanceNormalization", expand_instance_norm },
    { "LRN", expand_local_response_norm },
    { "LayerNormalization", expand_layer_norm, .code = PLAIT_OP_LAYER_NORM },
    { "LpNormalization", expand_lp_norm },
    { "MeanVarianceNormalization", expand_mean_variance_norm },
    { "RMSNormalization", expand_layer_norm, .code = PLAIT_OP_RMS_NORM },
    { "SimplifiedLayerNormalization", expand_layer_norm, .code = PLAIT_OP_RMS_NORM },
    { "EmbedLayerNormalization", expand_embedding_norm, .traits = ONNX_MICROSOFT },
    { "SkipLayerNormalization", expand_skip_norm, 0, ONNX_MICROSOFT, PLAIT_OP_LAYER_NORM },
    { "SkipSimplifiedLayerNormalization", expand_skip_norm, 0, ONNX_MICROSOFT, PLAIT_OP_RMS_NORM },
    { NULL },
};
