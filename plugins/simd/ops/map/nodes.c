/* The steps that each elementwise operator stands for. */
#include "common/formula.h"
#include "simd/ops/map/expression.h"

typedef map_value *translation(expression *e, const plait_node *node, map_value *const *in);

/* Where an operator is one step: that step for float32 and for int32, or 0. */
typedef struct rule {
    translation *translate;
    map_code real, integer;
    bool swaps; /* The step takes the operands the other way round. */
} rule;

static const rule rules[PLAIT_OP_COUNT];

static map_value *unary(expression *e, map_step step, const plait_tensor *like, map_value *x)
{
    return expression_step(e, step, like, x, NULL, NULL);
}

static map_value *binary(expression *e, map_code code, const plait_tensor *like, map_value *a,
                         map_value *b)
{
    return expression_step(e, cpu_step_of(code), like, a, b, NULL);
}

static map_value *dequantised(expression *e, const plait_tensor *tensor, map_value *x)
{
    map_step step = cpu_step_of(MAP_SCALE);
    step.k[0] = quant_scale(tensor, 0);
    return quant_is(tensor) ? unary(e, step, NULL, x) : x;
}

static map_value *int_clamped(expression *e, const plait_tensor *y, map_value *x, float_range range)
{
    if (isinf(range.min) && isinf(range.max))
        return x;
    map_value *low = expression_integer(e, isinf(range.min) ? INT32_MIN : (int32_t)range.min);
    map_value *high = expression_integer(e, isinf(range.max) ? INT32_MAX : (int32_t)range.max);
    return expression_step(e, cpu_step_of(MAP_INT_CLAMP), y, x, low, high);
}

static map_value *function(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return expression_formula(e, node, in[0]);
    const rule *r = &rules[node->op];
    const map_code code = y->dtype == PLAIT_I32 ? r->integer : r->real;
    if (node->op == PLAIT_OP_LEAKY_RELU)
        return binary(e, code, y, in[0], expression_real(e, node->attrs->alpha));
    if (node->op == PLAIT_OP_SQUARE)
        return binary(e, code, y, in[0], in[0]);
    if (node->op == PLAIT_OP_SIGN && y->dtype == PLAIT_I32)
        return int_clamped(e, y, in[0], (float_range){ -1, 1 });
    if (code == MAP_INT_SUBTRACT)
        return binary(e, code, y, expression_integer(e, 0), in[0]);
    const bool by_tanh = code == MAP_GELU && node->attrs->approximate;
    return unary(e, cpu_step_of(by_tanh ? MAP_GELU_BY_TANH : code), y, in[0]);
}

/* A ReLU, or a QUANTIZE between integers. Both rise, so their bounds are at the ends. */
static map_value *requantised(expression *e, const plait_node *node, map_value *x)
{
    const plait_tensor *y = node->out[0];
    const quant_output ends = quant_output_of(node->in[0], PLAIT_ACT_NONE);
    map_step step = cpu_step_into(MAP_SCALE, y, PLAIT_ACT_NONE);
    step.k[0] = quant_mean_factor(node->in[0], y, 1);
    step.min = (float)(formula_quantised(node, ends.min) - quant_zero(y, 0));
    step.max = (float)(formula_quantised(node, ends.max) - quant_zero(y, 0));
    return unary(e, step, y, x);
}

static map_value *relu(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return requantised(e, node, in[0]);
    map_step step = cpu_step_of(MAP_CLAMP);
    step.min = (float)formula_of(node->op)(-INFINITY, node->attrs);
    step.max = (float)formula_of(node->op)(INFINITY, node->attrs);
    if (y->dtype == PLAIT_I32)
        return int_clamped(e, y, in[0], (float_range){ step.min, step.max });
    return unary(e, step, y, in[0]);
}

static map_value *convert(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (y->dtype == PLAIT_F32)
        return dequantised(e, x, in[0]);
    if (x->dtype != PLAIT_F32)
        return requantised(e, node, in[0]);
    map_step step = cpu_step_into(MAP_SCALE, y, PLAIT_ACT_NONE);
    step.k[0] = quant_inverse_scale(y, 0);
    return unary(e, step, y, in[0]);
}

/* ADD, SUB, MUL and PRELU, by the rules of quant.h. */
static map_value *exact_quantised(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *a = node->in[0], *b = node->in[1], *y = node->out[0];
    const quant_sum sum = quant_sum_of(node);
    map_step step = cpu_step_into(MAP_SUM, y, node->attrs->activation);
    if (node->op == PLAIT_OP_ADD || node->op == PLAIT_OP_SUB) {
        memcpy(step.k, (float[]){ sum.a_factor, sum.b_factor, sum.offset }, sizeof step.k);
        step.shift[0] = (float)quant_zero(a, 0);
        step.shift[1] = (float)quant_zero(b, 0);
    } else {
        step.code = node->op == PLAIT_OP_MUL ? MAP_PRODUCT : MAP_RECTIFY;
        step.k[0] = quant_product_factor(a, b, 0, y);
        step.k[1] = sum.a_factor;
    }
    return expression_step(e, step, y, in[0], in[1], NULL);
}

/* Any other operator works on the real values, and its result is rounded to a step. */
static map_value *quantised(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *y = node->out[0];
    const map_code code = rules[node->op].real;
    if (code == MAP_ADD || code == MAP_SUBTRACT || code == MAP_MULTIPLY || code == MAP_PRELU)
        return exact_quantised(e, node, in);
    if ((code == MAP_MAXIMUM || code == MAP_MINIMUM) && cpu_same_steps(node->in[0], y) &&
        cpu_same_steps(node->in[1], y)) {
        map_step step = cpu_step_into(MAP_EXTREME, y, PLAIT_ACT_NONE);
        step.k[0] = code == MAP_MAXIMUM ? 1 : -1;
        return expression_step(e, step, y, in[0], in[1], NULL);
    }
    map_value *a = dequantised(e, node->in[0], in[0]), *b = dequantised(e, node->in[1], in[1]);
    map_step step = cpu_step_into(MAP_SCALE, y, node->attrs->activation);
    step.k[0] = quant_inverse_scale(y, 0);
    return unary(e, step, y, binary(e, code, NULL, a, b));
}

static map_value *integers(expression *e, const plait_node *node, map_value *a, map_value *b)
{
    const plait_tensor *y = node->out[0];
    map_value *result = binary(e, rules[node->op].integer, y, a, b);
    return int_clamped(e, y, result, activation_range(node->attrs->activation));
}

static map_value *arithmetic(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return quantised(e, node, in);
    map_value *result = in[0];
    for (int32_t i = 1; i < node->in_count; i++) {
        const map_step step = cpu_step_into(rules[node->op].real, y, node->attrs->activation);
        result = y->dtype == PLAIT_I32 ? integers(e, node, result, in[i])
                                       : expression_step(e, step, y, result, in[i], NULL);
    }
    return result;
}

/* Exporters write squares and cubes as powers. */
static map_value *power(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *y = node->out[0];
    const float exponent = in[1]->kind == VALUE_CONSTANT ? float_from_bits(in[1]->bits) : 0;
    if (y->dtype != PLAIT_F32 || (exponent != 2 && exponent != 3))
        return arithmetic(e, node, in);
    map_value *square = binary(e, MAP_MULTIPLY, y, in[0], in[0]);
    return exponent == 2 ? square : binary(e, MAP_MULTIPLY, y, square, in[0]);
}

static map_value *compare(expression *e, const plait_node *node, map_value *const *in)
{
    const rule *r = &rules[node->op];
    map_value *sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = i < node->in_count ? dequantised(e, node->in[i], in[i]) : expression_real(e, 0);
    for (int i = 0; node->in[0]->dtype == PLAIT_BOOL && r->integer && i < 2; i++)
        sides[i] = binary(e, MAP_OR, NULL, sides[i], sides[i]);
    return binary(e, node->in[0]->dtype == PLAIT_I32 ? r->integer : r->real, node->out[0],
                  sides[r->swaps], sides[!r->swaps]);
}

static map_value *choose(expression *e, const plait_node *node, map_value *const *in)
{
    return expression_step(e, cpu_step_of(MAP_SELECT), node->out[0], in[0], in[1], in[2]);
}

/* Scales are ignored: it is the stored number that is cast. */
static map_value *cast(expression *e, const plait_node *node, map_value *const *in)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (x->dtype == y->dtype && !quant_is(x))
        return in[0];
    if (x->dtype == PLAIT_I32 && y->dtype == PLAIT_BOOL)
        return binary(e, MAP_INT_NOT_EQUAL, y, in[0], expression_integer(e, 0));
    map_step load = cpu_step_of(MAP_SCALE);
    load.shift[0] = quant_is(x) ? (float)quant_zero(x, 0) : 0;
    load.max = x->dtype == PLAIT_BOOL ? 1 : INFINITY;
    if (x->dtype != PLAIT_F32 && y->dtype == PLAIT_BOOL) {
        map_step square = cpu_step_into(MAP_PRODUCT, y, PLAIT_ACT_NONE);
        square.shift[0] = square.shift[1] = load.shift[0];
        return expression_step(e, square, y, in[0], in[0], NULL);
    }
    map_value *real = x->dtype == PLAIT_F32 ? in[0] : unary(e, load, NULL, in[0]);
    if (y->dtype == PLAIT_F32 || y->dtype == PLAIT_BOOL)
        return y->dtype == PLAIT_F32 ? real : binary(e, MAP_OR, y, real, real);
    map_step whole = cpu_step_of(MAP_TRUNCATE);
    whole.min = (float)INT32_MIN;
    real = unary(e, whole, &(plait_tensor){ .dtype = PLAIT_I32 }, real);
    return y->dtype == PLAIT_I32 ? real
                                 : unary(e, cpu_step_into(MAP_SCALE, y, PLAIT_ACT_NONE), y, real);
}

static const rule rules[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ABS] = { function, MAP_ABS, MAP_INT_ABS },
    [PLAIT_OP_NEG] = { function, MAP_NEGATE, MAP_INT_SUBTRACT },
    [PLAIT_OP_SQUARE] = { function, MAP_MULTIPLY, MAP_INT_MULTIPLY },
    [PLAIT_OP_SIGN] = { function, MAP_SIGN, MAP_INT_CLAMP },
    [PLAIT_OP_FLOOR] = { function, MAP_FLOOR },
    [PLAIT_OP_CEIL] = { function, MAP_CEIL },
    [PLAIT_OP_ROUND] = { function, MAP_ROUND },
    [PLAIT_OP_SQRT] = { function, MAP_SQRT },
    [PLAIT_OP_RSQRT] = { function, MAP_RSQRT },
    [PLAIT_OP_EXP] = { function, MAP_EXP },
    [PLAIT_OP_LOG] = { function, MAP_LOG },
    [PLAIT_OP_SIN] = { function, MAP_SIN },
    [PLAIT_OP_COS] = { function, MAP_COS },
    [PLAIT_OP_TANH] = { function, MAP_TANH },
    [PLAIT_OP_LOGISTIC] = { function, MAP_LOGISTIC },
    [PLAIT_OP_ELU] = { function, MAP_ELU },
    [PLAIT_OP_GELU] = { function, MAP_GELU },
    [PLAIT_OP_HARD_SWISH] = { function, MAP_HARD_SWISH },
    [PLAIT_OP_LEAKY_RELU] = { function, MAP_PRELU },
    [PLAIT_OP_RELU] = { relu, MAP_CLAMP, MAP_INT_CLAMP },
    [PLAIT_OP_RELU6] = { relu, MAP_CLAMP },
    [PLAIT_OP_RELU_N1_TO_1] = { relu, MAP_CLAMP },
    [PLAIT_OP_RELU_0_TO_1] = { relu, MAP_CLAMP },

    [PLAIT_OP_ADD] = { arithmetic, MAP_ADD, MAP_INT_ADD },
    [PLAIT_OP_ADD_N] = { arithmetic, MAP_ADD, MAP_INT_ADD },
    [PLAIT_OP_SUB] = { arithmetic, MAP_SUBTRACT, MAP_INT_SUBTRACT },
    [PLAIT_OP_MUL] = { arithmetic, MAP_MULTIPLY, MAP_INT_MULTIPLY },
    [PLAIT_OP_DIV] = { arithmetic, MAP_DIVIDE, MAP_INT_DIVIDE },
    [PLAIT_OP_FLOOR_DIV] = { arithmetic, MAP_FLOOR_DIVIDE, MAP_INT_FLOOR_DIVIDE },
    [PLAIT_OP_FLOOR_MOD] = { arithmetic, MAP_FLOOR_MODULO, MAP_INT_FLOOR_MODULO },
    [PLAIT_OP_MAXIMUM] = { arithmetic, MAP_MAXIMUM, MAP_INT_MAXIMUM },
    [PLAIT_OP_MINIMUM] = { arithmetic, MAP_MINIMUM, MAP_INT_MINIMUM },
    [PLAIT_OP_SQUARED_DIFFERENCE] = { arithmetic, MAP_SQUARED_DIFFERENCE,
                                      MAP_INT_SQUARED_DIFFERENCE },
    [PLAIT_OP_PRELU] = { arithmetic, MAP_PRELU },
    [PLAIT_OP_ATAN2] = { arithmetic, MAP_ATAN2 },
    [PLAIT_OP_BITWISE_XOR] = { arithmetic, .integer = MAP_INT_XOR },
    [PLAIT_OP_RIGHT_SHIFT] = { arithmetic, .integer = MAP_INT_SHIFT_RIGHT },
    [PLAIT_OP_POW] = { power, MAP_POW, MAP_INT_POWER },

    [PLAIT_OP_LESS] = { compare, MAP_LESS, MAP_INT_LESS },
    [PLAIT_OP_LESS_EQUAL] = { compare, MAP_LESS_EQUAL, MAP_INT_LESS_EQUAL },
    [PLAIT_OP_GREATER] = { compare, MAP_LESS, MAP_INT_LESS, true },
    [PLAIT_OP_GREATER_EQUAL] = { compare, MAP_LESS_EQUAL, MAP_INT_LESS_EQUAL, true },
    [PLAIT_OP_EQUAL] = { compare, MAP_EQUAL, MAP_INT_EQUAL },
    [PLAIT_OP_NOT_EQUAL] = { compare, MAP_NOT_EQUAL, MAP_INT_NOT_EQUAL },
    [PLAIT_OP_LOGICAL_AND] = { compare, MAP_AND },
    [PLAIT_OP_LOGICAL_OR] = { compare, MAP_OR },
    [PLAIT_OP_LOGICAL_NOT] = { compare, MAP_EQUAL },

    [PLAIT_OP_SELECT] = { choose },
    [PLAIT_OP_SELECT_V2] = { choose },
    [PLAIT_OP_CAST] = { cast },
    [PLAIT_OP_QUANTIZE] = { convert },
    [PLAIT_OP_DEQUANTIZE] = { convert },
};

map_value *expression_node(expression *e, const plait_node *node, map_value *const *in)
{
    return rules[node->op].translate(e, node, in);
}

/* SELECT's condition lines up with the first axes, where broadcasting lines up the last. */
view expression_operand_view(const plait_node *node, int32_t i)
{
    const size_t count = plait_element_count(node->in[i]);
    const view leading = { 2, { count, plait_element_count(node->out[0]) / count }, { 1, 0 }, 0 };
    const view trailing = view_stretched(node->in[i], node->out[0]);
    return view_merged(node->op == PLAIT_OP_SELECT && i == 0 ? &leading : &trailing);
}

static bool fits_lane(const plait_tensor *tensor)
{
    const plait_dtype dtype = tensor->dtype;
    return tensor->quant.count <= 1 &&
           (dtype == PLAIT_F32 || dtype == PLAIT_I32 || dtype == PLAIT_I16 || dtype == PLAIT_BOOL ||
            cpu_is_byte(dtype));
}

static bool all_operands(const plait_node *node, bool (*test)(const plait_tensor *))
{
    bool all = test(node->out[0]);
    for (int32_t i = 0; i < node->in_count; i++)
        all &= test(node->in[i]);
    return all;
}

static const char *cast_refusal(const plait_tensor *x, const plait_tensor *y)
{
    const bool widens = plait_dtype_bytes(y->dtype, 1) > plait_dtype_bytes(x->dtype, 1);
    if (quant_is(y) && quant_zero(y, 0))
        return "a result with a zero point is not implemented";
    return widens || x->dtype == y->dtype || x->dtype == PLAIT_F32 || x->dtype == PLAIT_BOOL ||
                   y->dtype == PLAIT_F32 || y->dtype == PLAIT_BOOL
               ? NULL
               : "casts that wrap around are not implemented";
}

static const char *choice_refusal(const plait_node *node)
{
    const int32_t zero = quant_zero(node->out[0], 0);
    return zero == quant_zero(node->in[1], 0) && zero == quant_zero(node->in[2], 0)
               ? NULL
               : "the choices and the result must have one zero point";
}

const char *expression_refusal(const plait_node *node)
{
    const rule *r = &rules[node->op];
    if (node->in_count > MAP_MOST_NODE_INPUTS)
        return "it has over 32 inputs";
    if (!all_operands(node, fits_lane))
        return "only float32, int32, int16, 8 bits and bool, with at most one scale, are "
               "implemented";
    if (r->translate == cast)
        return cast_refusal(node->in[0], node->out[0]);
    if (r->translate == choose)
        return choice_refusal(node);
    if (r->translate == compare || (node->out[0]->dtype == PLAIT_I32 && r->integer))
        return NULL;
    return (r->real || r->translate == convert) && all_operands(node, cpu_is_real) ? NULL
                                                                                   : CPU_NOT_REAL;
}
