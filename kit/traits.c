#include "kit/traits.h"

#include "kit/element.h"
#include "kit/random.h"
#include "semantics/op_traits.h"

#include <float.h>
#include <math.h>

typedef enum result_kind {
    LIKE_INPUT,
    OWN_SCALE,
    UNIT,        /* From 0 to 1, at the scale that the format fixes. */
    SIGNED_UNIT, /* From -1 to 1, likewise. */
    LOG_UNIT,    /* From -16 to 0, likewise. */
    TRUTH,
} result_kind;

/* Where the terms of a result's sum come from. */
typedef enum sum_kind {
    NO_SUM,
    WEIGHTS, /* Those of one channel of the second input. */
    INNER,   /* The axis that a matrix product contracts. */
    WINDOW,
    REDUCED,   /* The inputs that fall to one output. */
    ROW,       /* The last axis. */
    LONGEST,   /* At most the largest axis of any input, a few times over. */
    RECURRENT, /* Likewise, and the result is fed back in. */
} sum_kind;

/* What only the kit needs, beyond semantics/op_traits.h. */
static const struct traits {
    result_kind result;
    sum_kind sum;
} traits[PLAIT_OP_COUNT] = {
    [PLAIT_OP_CONV_2D] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_DEPTHWISE_CONV_2D] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_FULLY_CONNECTED] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_TRANSPOSE_CONV] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_TRANSPOSE_CONV_BIAS] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_CONV_3D] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_CONV_3D_TRANSPOSE] = { OWN_SCALE, WEIGHTS },
    [PLAIT_OP_BATCH_MATMUL] = { OWN_SCALE, INNER },
    [PLAIT_OP_AVERAGE_POOL_2D] = { LIKE_INPUT, WINDOW },
    [PLAIT_OP_L2_POOL_2D] = { LIKE_INPUT, WINDOW },
    [PLAIT_OP_MEAN] = { OWN_SCALE, REDUCED },
    [PLAIT_OP_SUM] = { OWN_SCALE, REDUCED },
    [PLAIT_OP_REDUCE_PROD] = { OWN_SCALE, REDUCED },
    [PLAIT_OP_REDUCE_WINDOW] = { LIKE_INPUT, LONGEST },

    [PLAIT_OP_ROPE] = { .result = OWN_SCALE },
    [PLAIT_OP_DETECTION_POSTPROCESS] = { .result = OWN_SCALE },
    [PLAIT_OP_NON_MAX_SUPPRESSION_V5] = { .result = OWN_SCALE },

    [PLAIT_OP_QUANTIZE] = { .result = OWN_SCALE },
    [PLAIT_OP_RELU] = { .result = OWN_SCALE },
    [PLAIT_OP_RELU6] = { .result = OWN_SCALE },
    [PLAIT_OP_RELU_N1_TO_1] = { .result = OWN_SCALE },
    [PLAIT_OP_RELU_0_TO_1] = { .result = OWN_SCALE },
    [PLAIT_OP_LOGISTIC] = { .result = UNIT },
    [PLAIT_OP_TANH] = { .result = SIGNED_UNIT },

    [PLAIT_OP_SOFTMAX] = { UNIT, ROW },
    [PLAIT_OP_LOG_SOFTMAX] = { LOG_UNIT, ROW },
    [PLAIT_OP_L2_NORMALIZATION] = { SIGNED_UNIT, ROW },
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] = { OWN_SCALE, ROW },
    [PLAIT_OP_LAYER_NORM] = { OWN_SCALE, ROW },
    [PLAIT_OP_RMS_NORM] = { OWN_SCALE, ROW },

    [PLAIT_OP_INSTANCE_NORM] = { .sum = LONGEST },
    [PLAIT_OP_SDPA] = { .sum = LONGEST },
    [PLAIT_OP_ATTENTION] = { .sum = LONGEST },
    [PLAIT_OP_CUMSUM] = { .sum = LONGEST },
    [PLAIT_OP_RFFT2D] = { .sum = LONGEST },
    [PLAIT_OP_FFT] = { .sum = LONGEST },
    [PLAIT_OP_SCATTER_INTO] = { .sum = LONGEST },
    [PLAIT_OP_SCATTER_ND] = { .sum = LONGEST },
    [PLAIT_OP_SEGMENT_SUM] = { .sum = LONGEST },
    [PLAIT_OP_UNSORTED_SEGMENT_SUM] = { .sum = LONGEST },
    [PLAIT_OP_UNSORTED_SEGMENT_PROD] = { .sum = LONGEST },
    [PLAIT_OP_EMBEDDING_LOOKUP_SPARSE] = { .sum = LONGEST },
    [PLAIT_OP_SVDF] = { .sum = LONGEST },
    [PLAIT_OP_RNN] = { .sum = RECURRENT },
    [PLAIT_OP_GRU] = { .sum = RECURRENT },
    [PLAIT_OP_LSTM] = { .sum = RECURRENT },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] = { .sum = RECURRENT },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = { .sum = RECURRENT },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN] = { .sum = RECURRENT },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM] = { .sum = RECURRENT },
};

static result_kind result_kind_of(plait_op op)
{
    const op_traits shared = op_traits_of(op);
    if (shared.form == OP_COMPARISON)
        return TRUTH;
    const bool computes = op_is_elementwise(op) && shared.accuracy != OP_EXACT;
    return computes && traits[op].result == LIKE_INPUT ? OWN_SCALE : traits[op].result;
}

static void fix_scale(kit_graph *graph, kit_tensor *result, result_kind kind)
{
    static const struct {
        float scale;
        int32_t zero_point;
    } for_int8[] = {
        [UNIT] = { 1.0F / 256, -128 },
        [SIGNED_UNIT] = { 1.0F / 128, 0 },
        [LOG_UNIT] = { 1.0F / 16, 127 },
    };
    const plait_dtype dtype = result->info.dtype;
    if (dtype == PLAIT_I16)
        kit_set_scale(graph, result, kind == LOG_UNIT ? 0x1p-11F : 0x1p-15F, 0);
    else if (kit_has_scales(dtype))
        kit_set_scale(graph, result, for_int8[kind].scale,
                      for_int8[kind].zero_point + (dtype == PLAIT_U8 ? 128 : 0));
}

kit_tensor *kit_usual_result(kit_graph *graph, plait_op op, const kit_tensor *first_input)
{
    const result_kind kind = result_kind_of(op);
    if (kind == LIKE_INPUT)
        return kit_result_like(graph, first_input);
    if (kind == OWN_SCALE && graph->shared_scale)
        return kit_result_like(graph, graph->shared_scale);
    kit_tensor *result = kit_result(graph, kind == TRUTH ? PLAIT_BOOL : graph->dtype);
    if (kind == OWN_SCALE)
        return kit_any_scale(graph, result, 3);
    fix_scale(graph, result, kind);
    return result;
}

kit_special_kind kit_special_kind_of(const kit_graph *graph, plait_op op)
{
    /* Dynamic range takes its scale from the extremes. */
    if (!kit_is_float(graph->weight_dtype))
        return KIT_ONLY_FINITE;
    switch (op) {
    case PLAIT_OP_RANGE: /* These three fail the run. */
    case PLAIT_OP_MULTINOMIAL:
    case PLAIT_OP_MAX_UNPOOL:
    case PLAIT_OP_FFT:
    case PLAIT_OP_RFFT2D: /* Which parts are spoilt depends on the order of the butterflies. */
        return KIT_ONLY_FINITE;
    case PLAIT_OP_RESIZE_BILINEAR: /* Blending an infinity with itself may give either. */
        return KIT_NAN;
    default:
        return KIT_NAN_AND_INFINITIES;
    }
}

static double longest_axis(const kit_node *node)
{
    int32_t longest = 1;
    for (int32_t i = 0; i < node->in_count; i++)
        for (int32_t axis = 0; node->in[i] && axis < node->in[i]->info.rank; axis++)
            longest = MAX(longest, node->in[i]->info.dim[axis]);
    return longest;
}

static double term_count(const kit_node *node, const kit_tensor *result)
{
    const plait_tensor *x = &node->in[0]->info;
    switch (traits[node->op].sum) {
    case WEIGHTS:
        return (double)plait_element_count(&node->in[1]->info) / kit_last_dim(result);
    case INNER:
        return x->dim[x->rank - (node->attrs.adjoint_x ? 2 : 1)];
    case WINDOW:
        return node->attrs.filter_h * (double)node->attrs.filter_w;
    case REDUCED:
        return (double)plait_element_count(x) / (double)plait_element_count(&result->info);
    case ROW:
        return kit_last_dim(node->in[0]);
    case LONGEST:
    case RECURRENT:
        return 4 * longest_axis(node);
    default:
        return 0;
    }
}

/* A mask that hides scores is huge, and its size says nothing of their errors. */
static double largest_ordinary(const kit_tensor *tensor)
{
    const double huge = 1e20;
    double largest = 0;
    for (size_t i = 0, count = element_number_count(&tensor->info); i < count; i++) {
        const double size = fabs(element_number(tensor->info.dtype, tensor->value, i));
        if (size > largest && size < huge)
            largest = size;
    }
    return largest;
}

static bool has_scaled_input(const kit_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->info.quant.count)
            return true;
    return false;
}

/* Whether the node rounds to steps an input or a state that may itself be a little off. */
static bool may_tip_over(const kit_node *node, const kit_tensor *result)
{
    const sum_kind sum = traits[node->op].sum;
    if (sum == RECURRENT)
        return has_scaled_input(node);
    if (!node->in[0]->disturbed || node->in[0]->info.dtype != PLAIT_F32)
        return false;
    return result->info.quant.count || ((sum == WEIGHTS || sum == INNER) && has_scaled_input(node));
}

/* The roundings of a sum of n terms add up like a random walk, to about sqrt(n) units in the last
 * place of its largest partial sum. Six times that covers any order of adding, and Winograd's
 * transforms; sixteen more cover polynomial approximations. Terms are near unit size even where
 * they cancel, except in a softmax, whose terms are all positive. */
static double float_error(const kit_node *node, const kit_tensor *result)
{
    const double floor = node->op == PLAIT_OP_SOFTMAX ? 0 : 1;
    const double size = fmax(floor, largest_ordinary(result));
    if (may_tip_over(node, result))
        return size / 127;
    return FLT_EPSILON * (16 + 6 * sqrt(term_count(node, result))) * size;
}

static bool is_float_product(const kit_node *node)
{
    const sum_kind sum = traits[node->op].sum;
    return (sum == WEIGHTS || sum == INNER || node->op == PLAIT_OP_SDPA) && !has_scaled_input(node);
}

/* Any result may be stored as a half. A product's factors may be halves too, and so may its sums of
 * up to 64 terms, which makes another random walk, with two roundings for each term. At its longest
 * that is the 1% which `plait check` allows. */
static double half_error(const kit_node *node, const kit_tensor *result)
{
    enum { HALF_TERMS = 64 };
    const double rounding = 0x1p-11, largest = largest_ordinary(result);
    if (!is_float_product(node))
        return rounding * largest;
    return rounding * (4 + 2 * sqrt(fmin(term_count(node, result), HALF_TERMS))) * fmax(1, largest);
}

/* Any result may be stored as a bfloat16, and a product's factors may be rounded to one, but it
 * sums in float32. A rounding's deviation is 0.43 of its limit, so a term's is 0.6. The terms'
 * errors walk at random as the terms themselves do, so the sum's share is the same however many
 * there are. Six deviations are under four roundings. With the store, that is the 2% which `plait
 * check` allows. */
static double bfloat16_error(const kit_node *node, const kit_tensor *result)
{
    enum { FOR_FACTORS = 4, FOR_STORE = 1 };
    const double rounding = 0x1p-8, largest = largest_ordinary(result);
    if (!is_float_product(node))
        return rounding * FOR_STORE * largest;
    return rounding * (FOR_FACTORS + FOR_STORE) * fmax(1, largest);
}

/* Under `fast` a backend may also use half precision, whose bound is always the lower. */
static double added_error(const kit_node *node, const kit_tensor *result, kit_precision precision)
{
    if (precision == KIT_PRECISION_FAST)
        return bfloat16_error(node, result);
    return precision == KIT_PRECISION_FP16 ? half_error(node, result) : 0;
}

double kit_own_error(const kit_node *node, const kit_tensor *result, kit_precision precision)
{
    const bool exact = op_is_exact(node->op, &result->info);
    if (kit_is_float(result->info.dtype))
        return (exact ? 0 : float_error(node, result)) + added_error(node, result, precision);
    if (!result->info.quant.count)
        return 0;
    return exact && !may_tip_over(node, result) ? 0 : 1;
}
