#include "common/formula.h"

#include "common/quant.h"

/* Most formulas are an expression in x, and some in the attributes. */
#define FORMULA(name, expression)                          \
    static double name(double x, const plait_attrs *attrs) \
    {                                                      \
        (void)attrs;                                       \
        return expression;                                 \
    }

/* Keeps NaN, as LiteRT's activations do. */
static double clamp(double x, double low, double high)
{
    if (x < low)
        return low;
    return x > high ? high : x;
}

/* Twice the normal distribution's CDF, or its usual approximation by tanh. */
static double gelu_gate(double x, bool approximate)
{
    if (!approximate)
        return erfc(-x * M_SQRT1_2);
    return 1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x));
}

FORMULA(absolute, fabs(x))
FORMULA(negative, -x)
FORMULA(sign, (x > 0) - (x < 0))
FORMULA(round_down, floor(x))
FORMULA(round_to_above, ceil(x))
FORMULA(round_to_even, nearbyint(x))
FORMULA(square, (x * x))
FORMULA(root, sqrt(x))
FORMULA(inverse_root, 1 / sqrt(x))
FORMULA(exponential, exp(x))
FORMULA(logarithm, log(x))
FORMULA(sine, sin(x))
FORMULA(cosine, cos(x))
FORMULA(hyperbolic_tangent, tanh(x))
FORMULA(logistic, 1 / (1 + exp(-x)))
FORMULA(elu, x < 0 ? expm1(x) : x)
FORMULA(gelu, x / 2 * gelu_gate(x, attrs->approximate))
FORMULA(hard_swish, clamp(x + 3, 0, 6) * x / 6)
FORMULA(leaky_relu, x > 0 ? x : x * attrs->alpha)
FORMULA(relu, clamp(x, 0, INFINITY))
FORMULA(relu6, clamp(x, 0, 6))
FORMULA(relu_n1_to_1, clamp(x, -1, 1))
FORMULA(relu_0_to_1, clamp(x, 0, 1))

static const formula formulas[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ABS] = absolute,
    [PLAIT_OP_NEG] = negative,
    [PLAIT_OP_SIGN] = sign,
    [PLAIT_OP_FLOOR] = round_down,
    [PLAIT_OP_CEIL] = round_to_above,
    [PLAIT_OP_ROUND] = round_to_even,
    [PLAIT_OP_SQUARE] = square,
    [PLAIT_OP_SQRT] = root,
    [PLAIT_OP_RSQRT] = inverse_root,
    [PLAIT_OP_EXP] = exponential,
    [PLAIT_OP_LOG] = logarithm,
    [PLAIT_OP_SIN] = sine,
    [PLAIT_OP_COS] = cosine,
    [PLAIT_OP_TANH] = hyperbolic_tangent,
    [PLAIT_OP_LOGISTIC] = logistic,
    [PLAIT_OP_ELU] = elu,
    [PLAIT_OP_GELU] = gelu,
    [PLAIT_OP_HARD_SWISH] = hard_swish,
    [PLAIT_OP_LEAKY_RELU] = leaky_relu,
    [PLAIT_OP_RELU] = relu,
    [PLAIT_OP_RELU6] = relu6,
    [PLAIT_OP_RELU_N1_TO_1] = relu_n1_to_1,
    [PLAIT_OP_RELU_0_TO_1] = relu_0_to_1,
};

formula formula_of(plait_op op)
{
    return (unsigned)op < PLAIT_OP_COUNT ? formulas[op] : NULL;
}

static bool is_relu(plait_op op)
{
    return op == PLAIT_OP_RELU || op == PLAIT_OP_RELU6 || op == PLAIT_OP_RELU_N1_TO_1 ||
           op == PLAIT_OP_RELU_0_TO_1;
}

/* A ReLU is a requantisation with narrower bounds, so it gives the same bits when it is fused. */
static quant_output relu_output(const plait_node *node, quant_output whole)
{
    const formula function = formulas[node->op];
    const float scale = quant_scale(node->out[0], 0);
    const float low = (float)function(-INFINITY, node->attrs);
    const float high = (float)function(INFINITY, node->attrs);
    return (quant_output){ whole.zero_point, quant_round(roundf(low / scale), whole),
                           quant_round(roundf(high / scale), whole) };
}

int32_t formula_quantised(const plait_node *node, int32_t x)
{
    const plait_tensor *in = node->in[0], *out = node->out[0];
    const quant_output whole = quant_output_of(out, PLAIT_ACT_NONE);
    const double steps = (double)x - quant_zero(in, 0);
    if (node->op == PLAIT_OP_QUANTIZE || is_relu(node->op))
        return quant_round((float)steps * quant_mean_factor(in, out, 1),
                           is_relu(node->op) ? relu_output(node, whole) : whole);
    const double y = formulas[node->op](steps * quant_scale(in, 0), node->attrs);
    return quant_round((float)(y / quant_scale(out, 0)), whole);
}

void formula_table(const plait_node *node, uint8_t table[256])
{
    const bool is_signed = node->in[0]->dtype == PLAIT_I8;
    for (int byte = 0; byte < 256; byte++)
        table[byte] = (uint8_t)formula_quantised(node, is_signed ? (int8_t)byte : byte);
}
