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
FORMULA(error_function, erf(x))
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
    [PLAIT_OP_ERF] = error_function,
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

/* For int16, LiteRT interpolates these in a table, which strays from the function by many steps
 * where it bends sharply. To give the results that users have, plait uses the same table. */
static bool is_interpolated(plait_op op)
{
    return op == PLAIT_OP_EXP || op == PLAIT_OP_LOG || op == PLAIT_OP_RSQRT || op == PLAIT_OP_GELU;
}

enum { TABLE_INTERVALS = 512, INTERVAL_STEPS = 128 };

/* The function at a position in the table, in steps of the output. Where it has no value, that is
 * the end of the range that it was heading for. Both ranges count as 65536 steps, not 65535. */
static float table_sample(const plait_node *node, float position)
{
    const plait_tensor *in = node->in[0], *out = node->out[0];
    const float low = quant_scale(in, 0) * ((float)INT16_MIN - (float)quant_zero(in, 0));
    const float x = low + position * (quant_scale(in, 0) * UINT16_MAX / TABLE_INTERVALS);
    float y = (float)formulas[node->op](x, node->attrs);
    if (x <= 0 && (node->op == PLAIT_OP_LOG || node->op == PLAIT_OP_RSQRT))
        y = quant_scale(out, 0) * (node->op == PLAIT_OP_LOG ? INT16_MIN : INT16_MAX);
    const float far = 0x1p40F;
    return fmaxf(fminf(y * (0x1p16F / (quant_scale(out, 0) * UINT16_MAX)), far), -far);
}

/* An entry is lowered by half of what interpolation would be too high by, midway to the next. */
static int32_t table_entry(const plait_node *node, int32_t index)
{
    const float at = (float)index, sample = roundf(table_sample(node, at));
    const float interpolated = roundf((sample + table_sample(node, at + 1)) / 2);
    const float excess = interpolated - roundf(table_sample(node, at + 0.5F));
    const float entry = index < TABLE_INTERVALS ? sample - roundf(excess / 2) : sample;
    return quant_round(entry, quant_output_of(node->out[0], PLAIT_ACT_NONE));
}

static int32_t interpolate(const plait_node *node, int32_t x)
{
    const int32_t index = (x - INT16_MIN) / INTERVAL_STEPS, part = (x - INT16_MIN) % INTERVAL_STEPS;
    const int32_t low = table_entry(node, index), rise = table_entry(node, index + 1) - low;
    return low + (int32_t)floor((double)rise * part / INTERVAL_STEPS + 0.5);
}

/* For int16 TANH and LOGISTIC, LiteRT first rounds the input to a grid, with a 15-bit factor. That
 * moves the result by up to three steps. */
static double on_sigmoid_grid(double steps, float scale)
{
    const double points_per_unit = 3 * 4096;
    int exponent;
    const double factor = trunc(frexp(scale * points_per_unit, &exponent) * 0x1p15);
    return floor(steps * ldexp(factor, exponent - 15) + 0.5) / points_per_unit;
}

int32_t formula_quantised(const plait_node *node, int32_t x)
{
    const plait_tensor *in = node->in[0], *out = node->out[0];
    const quant_output whole = quant_output_of(out, PLAIT_ACT_NONE);
    const double steps = (double)x - quant_zero(in, 0);
    if (node->op == PLAIT_OP_QUANTIZE || is_relu(node->op))
        return quant_round((float)steps * quant_mean_factor(in, out, 1),
                           is_relu(node->op) ? relu_output(node, whole) : whole);
    if (in->dtype == PLAIT_I16 && is_interpolated(node->op))
        return interpolate(node, x);
    const bool on_grid =
        in->dtype == PLAIT_I16 && (node->op == PLAIT_OP_TANH || node->op == PLAIT_OP_LOGISTIC);
    const double real =
        on_grid ? on_sigmoid_grid(steps, quant_scale(in, 0)) : steps * quant_scale(in, 0);
    return quant_round((float)(formulas[node->op](real, node->attrs) / quant_scale(out, 0)), whole);
}

void formula_table(const plait_node *node, uint8_t table[256])
{
    const bool is_signed = node->in[0]->dtype == PLAIT_I8;
    for (int byte = 0; byte < 256; byte++)
        table[byte] = (uint8_t)formula_quantised(node, is_signed ? (int8_t)byte : byte);
}
