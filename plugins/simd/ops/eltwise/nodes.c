/* The instructions that each elementwise operator stands for. */
#include "common/fake_quant.h"
#include "common/formula.h"
#include "simd/ops/eltwise/expression.h"

typedef eltwise_value *translation(expression *e, const plait_node *node, eltwise_value *const *in);

/* Where an operator is one instruction: that instruction for float32 and for int32, or 0. */
typedef struct rule {
    translation *translate;
    eltwise_code real, integer;
    bool swaps; /* The instruction takes the operands the other way round. */
} rule;

static const rule rules[PLAIT_OP_COUNT];

static eltwise_value *unary(expression *e, eltwise_instr instr, const plait_tensor *like,
                            eltwise_value *x)
{
    return expression_instr(e, instr, like, x, NULL, NULL);
}

static eltwise_value *binary(expression *e, eltwise_code code, const plait_tensor *like,
                             eltwise_value *a, eltwise_value *b)
{
    return expression_instr(e, eltwise_instr_of(code), like, a, b, NULL);
}

static eltwise_value *dequantised(expression *e, const plait_tensor *tensor, eltwise_value *x)
{
    eltwise_instr instr = eltwise_instr_of(ELTWISE_SCALE);
    instr.k[0] = quant_scale(tensor, 0);
    return quant_is(tensor) ? unary(e, instr, NULL, x) : x;
}

static eltwise_value *int_clamped(expression *e, const plait_tensor *y, eltwise_value *x,
                                  float_range range)
{
    if (isinf(range.min) && isinf(range.max))
        return x;
    eltwise_value *low = expression_integer(e, isinf(range.min) ? INT32_MIN : (int32_t)range.min);
    eltwise_value *high = expression_integer(e, isinf(range.max) ? INT32_MAX : (int32_t)range.max);
    return expression_instr(e, eltwise_instr_of(ELTWISE_INT_CLAMP), y, x, low, high);
}

static eltwise_value *function(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return expression_formula(e, node, in[0]);
    const rule *r = &rules[node->op];
    const eltwise_code code = y->dtype == PLAIT_I32 ? r->integer : r->real;
    if (node->op == PLAIT_OP_LEAKY_RELU)
        return binary(e, code, y, in[0], expression_real(e, node->attrs->alpha));
    if (node->op == PLAIT_OP_SQUARE)
        return binary(e, code, y, in[0], in[0]);
    if (node->op == PLAIT_OP_SIGN && y->dtype == PLAIT_I32)
        return int_clamped(e, y, in[0], (float_range){ -1, 1 });
    if (code == ELTWISE_INT_SUBTRACT)
        return binary(e, code, y, expression_integer(e, 0), in[0]);
    const bool by_tanh = code == ELTWISE_GELU && node->attrs->approximate;
    return unary(e, eltwise_instr_of(by_tanh ? ELTWISE_GELU_BY_TANH : code), y, in[0]);
}

/* A ReLU, or a QUANTIZE between integers. Both rise, so their bounds are at the ends. */
static eltwise_value *requantised(expression *e, const plait_node *node, eltwise_value *x)
{
    const plait_tensor *y = node->out[0];
    const quant_output ends = quant_output_of(node->in[0], PLAIT_ACT_NONE);
    eltwise_instr instr = eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE);
    instr.k[0] = quant_mean_factor(node->in[0], y, 1);
    instr.min = (float)(formula_quantised(node, ends.min) - quant_zero(y, 0));
    instr.max = (float)(formula_quantised(node, ends.max) - quant_zero(y, 0));
    return unary(e, instr, y, x);
}

static eltwise_value *relu(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return requantised(e, node, in[0]);
    eltwise_instr instr = eltwise_instr_of(ELTWISE_CLAMP);
    instr.min = (float)formula_of(node->op)(-INFINITY, node->attrs);
    instr.max = (float)formula_of(node->op)(INFINITY, node->attrs);
    if (y->dtype == PLAIT_I32)
        return int_clamped(e, y, in[0], (float_range){ instr.min, instr.max });
    return unary(e, instr, y, in[0]);
}

static eltwise_value *convert(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (y->dtype == PLAIT_F32)
        return dequantised(e, x, in[0]);
    if (x->dtype != PLAIT_F32)
        return requantised(e, node, in[0]);
    eltwise_instr instr = eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE);
    instr.k[0] = quant_inverse_scale(y, 0);
    return unary(e, instr, y, in[0]);
}

/* ADD, SUB, MUL and PRELU, by the rules of quant.h. */
static eltwise_value *exact_quantised(expression *e, const plait_node *node,
                                      eltwise_value *const *in)
{
    const plait_tensor *a = node->in[0], *b = node->in[1], *y = node->out[0];
    const quant_sum sum = quant_sum_of(node);
    eltwise_instr instr = eltwise_instr_into(ELTWISE_SUM, y, node->attrs->activation);
    if (node->op == PLAIT_OP_ADD || node->op == PLAIT_OP_SUB) {
        memcpy(instr.k, (float[]){ sum.a_factor, sum.b_factor, sum.offset }, sizeof instr.k);
        instr.shift[0] = (float)quant_zero(a, 0);
        instr.shift[1] = (float)quant_zero(b, 0);
    } else {
        instr.code = node->op == PLAIT_OP_MUL ? ELTWISE_PRODUCT : ELTWISE_RECTIFY;
        instr.k[0] = quant_product_factor(a, b, 0, y);
        instr.k[1] = sum.a_factor;
    }
    return expression_instr(e, instr, y, in[0], in[1], NULL);
}

/* Any other operator works on the real values, and its result is rounded to a step. */
static eltwise_value *quantised(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *y = node->out[0];
    const eltwise_code code = rules[node->op].real;
    if (code == ELTWISE_ADD || code == ELTWISE_SUBTRACT || code == ELTWISE_MULTIPLY ||
        code == ELTWISE_PRELU)
        return exact_quantised(e, node, in);
    if ((code == ELTWISE_MAXIMUM || code == ELTWISE_MINIMUM) &&
        cpu_same_quantisation(node->in[0], y) && cpu_same_quantisation(node->in[1], y)) {
        eltwise_instr instr = eltwise_instr_into(ELTWISE_EXTREME, y, PLAIT_ACT_NONE);
        instr.k[0] = code == ELTWISE_MAXIMUM ? 1 : -1;
        return expression_instr(e, instr, y, in[0], in[1], NULL);
    }
    eltwise_value *a = dequantised(e, node->in[0], in[0]), *b = dequantised(e, node->in[1], in[1]);
    eltwise_instr instr = eltwise_instr_into(ELTWISE_SCALE, y, node->attrs->activation);
    instr.k[0] = quant_inverse_scale(y, 0);
    return unary(e, instr, y, binary(e, code, NULL, a, b));
}

static eltwise_value *integers(expression *e, const plait_node *node, eltwise_value *a,
                               eltwise_value *b)
{
    const plait_tensor *y = node->out[0];
    eltwise_value *result = binary(e, rules[node->op].integer, y, a, b);
    return int_clamped(e, y, result, activation_range(node->attrs->activation));
}

static eltwise_value *arithmetic(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *y = node->out[0];
    if (quant_is(y))
        return quantised(e, node, in);
    eltwise_value *result = in[0];
    for (int32_t i = 1; i < node->in_count; i++) {
        const eltwise_instr instr =
            eltwise_instr_into(rules[node->op].real, y, node->attrs->activation);
        result = y->dtype == PLAIT_I32 ? integers(e, node, result, in[i])
                                       : expression_instr(e, instr, y, result, in[i], NULL);
    }
    return result;
}

/* Exporters write squares and cubes as powers. */
static eltwise_value *power(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *y = node->out[0];
    const float exponent = in[1]->kind == VALUE_CONSTANT ? float_from_bits(in[1]->bits) : 0;
    if (y->dtype != PLAIT_F32 || (exponent != 2 && exponent != 3))
        return arithmetic(e, node, in);
    eltwise_value *square = binary(e, ELTWISE_MULTIPLY, y, in[0], in[0]);
    return exponent == 2 ? square : binary(e, ELTWISE_MULTIPLY, y, square, in[0]);
}

static eltwise_value *compare(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const rule *r = &rules[node->op];
    eltwise_value *a = dequantised(e, node->in[0], in[0]);
    eltwise_value *b =
        node->in_count > 1 ? dequantised(e, node->in[1], in[1]) : expression_real(e, 0);
    /* Any number but 0 is true, so bools are made 0 or 1 before they are compared. */
    if (node->in[0]->dtype == PLAIT_BOOL && r->integer) {
        a = binary(e, ELTWISE_OR, NULL, a, a);
        b = binary(e, ELTWISE_OR, NULL, b, b);
    }
    const eltwise_code code = node->in[0]->dtype == PLAIT_I32 ? r->integer : r->real;
    return r->swaps ? binary(e, code, node->out[0], b, a) : binary(e, code, node->out[0], a, b);
}

static eltwise_value *choose(expression *e, const plait_node *node, eltwise_value *const *in)
{
    return expression_instr(e, eltwise_instr_of(ELTWISE_SELECT), node->out[0], in[0], in[1], in[2]);
}

/* Scales are ignored: it is the stored number that is cast. */
static eltwise_value *cast(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (x->dtype == y->dtype && !quant_is(x))
        return in[0];
    if (x->dtype == PLAIT_I32 && y->dtype == PLAIT_BOOL)
        return binary(e, ELTWISE_INT_NOT_EQUAL, y, in[0], expression_integer(e, 0));
    eltwise_instr load = eltwise_instr_of(ELTWISE_SCALE);
    load.shift[0] = quant_is(x) ? (float)quant_zero(x, 0) : 0;
    load.max = x->dtype == PLAIT_BOOL ? 1 : INFINITY;
    if (x->dtype != PLAIT_F32 && y->dtype == PLAIT_BOOL) {
        eltwise_instr square = eltwise_instr_into(ELTWISE_PRODUCT, y, PLAIT_ACT_NONE);
        square.shift[0] = square.shift[1] = load.shift[0];
        return expression_instr(e, square, y, in[0], in[0], NULL);
    }
    eltwise_value *real = x->dtype == PLAIT_F32 ? in[0] : unary(e, load, NULL, in[0]);
    if (y->dtype == PLAIT_F32 || y->dtype == PLAIT_BOOL)
        return y->dtype == PLAIT_F32 ? real : binary(e, ELTWISE_OR, y, real, real);
    eltwise_instr whole = eltwise_instr_of(ELTWISE_TRUNCATE);
    whole.min = (float)INT32_MIN;
    real = unary(e, whole, &(plait_tensor){ .dtype = PLAIT_I32 }, real);
    return y->dtype == PLAIT_I32
               ? real
               : unary(e, eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE), y, real);
}

/* NaN gives the lowest value, and ties round up. */
static eltwise_value *faked(expression *e, const plait_node *node, eltwise_value *const *in)
{
    const fake_quant q = fake_quant_of(node->attrs);
    eltwise_value *low = expression_real(e, q.low),
                  *nearly_half = expression_real(e, 0x1.fffffep-2F);
    eltwise_instr clamp = eltwise_instr_of(ELTWISE_CLAMP);
    clamp.max = q.high;
    eltwise_value *above = expression_apply(e, ELTWISE_LESS, low, in[0]);
    eltwise_value *x =
        expression_instr(e, eltwise_instr_of(ELTWISE_SELECT), NULL, above, in[0], low);
    x = expression_apply(e, ELTWISE_SUBTRACT, unary(e, clamp, NULL, x), low);
    x = expression_apply(e, ELTWISE_MULTIPLY, x, expression_real(e, 1 / q.step));
    x = expression_apply(e, ELTWISE_FLOOR, expression_apply(e, ELTWISE_ADD, x, nearly_half), NULL);
    x = expression_apply(e, ELTWISE_MULTIPLY, x, expression_real(e, q.step));
    return expression_apply(e, ELTWISE_ADD, x, low);
}

static eltwise_value *by_formula(expression *e, const plait_node *node, eltwise_value *const *in)
{
    return node->in_count == 1 ? function(e, node, in) : arithmetic(e, node, in);
}

#define FORMULA_ROW(op, code, formula) [op] = { by_formula, code },

static const rule rules[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ABS] = { function, ELTWISE_ABS, ELTWISE_INT_ABS },
    [PLAIT_OP_NEG] = { function, ELTWISE_NEGATE, ELTWISE_INT_SUBTRACT },
    [PLAIT_OP_SQUARE] = { function, ELTWISE_MULTIPLY, ELTWISE_INT_MULTIPLY },
    [PLAIT_OP_SIGN] = { function, ELTWISE_SIGN, ELTWISE_INT_CLAMP },
    [PLAIT_OP_GELU] = { function, ELTWISE_GELU },
    [PLAIT_OP_LEAKY_RELU] = { function, ELTWISE_PRELU },
    [PLAIT_OP_RELU] = { relu, ELTWISE_CLAMP, ELTWISE_INT_CLAMP },
    [PLAIT_OP_RELU6] = { relu, ELTWISE_CLAMP },
    [PLAIT_OP_RELU_N1_TO_1] = { relu, ELTWISE_CLAMP },
    [PLAIT_OP_RELU_0_TO_1] = { relu, ELTWISE_CLAMP },

    [PLAIT_OP_ADD] = { arithmetic, ELTWISE_ADD, ELTWISE_INT_ADD },
    [PLAIT_OP_ADD_N] = { arithmetic, ELTWISE_ADD, ELTWISE_INT_ADD },
    [PLAIT_OP_SUB] = { arithmetic, ELTWISE_SUBTRACT, ELTWISE_INT_SUBTRACT },
    [PLAIT_OP_MUL] = { arithmetic, ELTWISE_MULTIPLY, ELTWISE_INT_MULTIPLY },
    [PLAIT_OP_DIV] = { arithmetic, ELTWISE_DIVIDE, ELTWISE_INT_DIVIDE },
    [PLAIT_OP_FLOOR_DIV] = { arithmetic, ELTWISE_FLOOR_DIVIDE, ELTWISE_INT_FLOOR_DIVIDE },
    [PLAIT_OP_FLOOR_MOD] = { arithmetic, ELTWISE_FLOOR_MODULO, ELTWISE_INT_FLOOR_MODULO },
    [PLAIT_OP_MAXIMUM] = { arithmetic, ELTWISE_MAXIMUM, ELTWISE_INT_MAXIMUM },
    [PLAIT_OP_MINIMUM] = { arithmetic, ELTWISE_MINIMUM, ELTWISE_INT_MINIMUM },
    [PLAIT_OP_SQUARED_DIFFERENCE] = { arithmetic, ELTWISE_SQUARED_DIFFERENCE,
                                      ELTWISE_INT_SQUARED_DIFFERENCE },
    [PLAIT_OP_ATAN2] = { arithmetic, ELTWISE_ATAN2 },
    [PLAIT_OP_BITWISE_XOR] = { arithmetic, .integer = ELTWISE_INT_XOR },
    [PLAIT_OP_RIGHT_SHIFT] = { arithmetic, .integer = ELTWISE_INT_SHIFT_RIGHT },
    [PLAIT_OP_POW] = { power, ELTWISE_POW, ELTWISE_INT_POWER },

    [PLAIT_OP_LESS] = { compare, ELTWISE_LESS, ELTWISE_INT_LESS },
    [PLAIT_OP_LESS_EQUAL] = { compare, ELTWISE_LESS_EQUAL, ELTWISE_INT_LESS_EQUAL },
    [PLAIT_OP_GREATER] = { compare, ELTWISE_LESS, ELTWISE_INT_LESS, true },
    [PLAIT_OP_GREATER_EQUAL] = { compare, ELTWISE_LESS_EQUAL, ELTWISE_INT_LESS_EQUAL, true },
    [PLAIT_OP_EQUAL] = { compare, ELTWISE_EQUAL, ELTWISE_INT_EQUAL },
    [PLAIT_OP_NOT_EQUAL] = { compare, ELTWISE_NOT_EQUAL, ELTWISE_INT_NOT_EQUAL },
    [PLAIT_OP_LOGICAL_AND] = { compare, ELTWISE_AND },
    [PLAIT_OP_LOGICAL_OR] = { compare, ELTWISE_OR },
    [PLAIT_OP_LOGICAL_NOT] = { compare, ELTWISE_EQUAL },

    [PLAIT_OP_SELECT] = { choose },
    [PLAIT_OP_SELECT_V2] = { choose },
    [PLAIT_OP_FAKE_QUANT] = { faked, ELTWISE_CLAMP },
    [PLAIT_OP_CAST] = { cast },
    [PLAIT_OP_QUANTIZE] = { convert },
    [PLAIT_OP_DEQUANTIZE] = { convert },

    ELTWISE_FORMULAS(FORMULA_ROW) /* And those of formulas.h. */
};

eltwise_value *expression_node(expression *e, const plait_node *node, eltwise_value *const *in)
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
    for (int32_t i = 0; i < node->in_count; i++)
        if (!test(node->in[i]))
            return false;
    return test(node->out[0]);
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
    if (node->in_count > ELTWISE_MOST_NODE_INPUTS)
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
