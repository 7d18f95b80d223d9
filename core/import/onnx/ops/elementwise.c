/* Operators whose result has the shape of their inputs, broadcast together. */
#include "import/onnx/ops/families.h"

static void expand_unary(builder *b)
{
    give(b, 0, applied(b, b->node->op->code, VALUES(input(b, 0))));
}

static void expand_binary(builder *b)
{
    give(b, 0, applied(b, b->node->op->code, VALUES(input(b, 0), input(b, 1))));
}

void expand_formula(builder *b)
{
    const char *text = b->node->op->formula;
    const bool takes_two = text[strcspn(text, ",:")] == ',';
    give(b, 0, FORMULA(b, text, input(b, 0), takes_two ? input(b, 1) : NULL));
}

static bool is_number(builder *b, value x, double amount)
{
    return x && x->constant && plait_element_count(x) == 1 && dtype_is_float(x->dtype) &&
           real_at(b, x, 0) == amount;
}

static value greater_of(builder *b, value x, value y)
{
    if (is_number(b, x, 0) && x->rank <= y->rank && x->dtype == y->dtype)
        return APPLY(b, RELU, y);
    if (is_number(b, y, 0) && y->rank <= x->rank && x->dtype == y->dtype)
        return APPLY(b, RELU, x);
    return APPLY(b, MAXIMUM, x, y);
}

static value combined_inputs(builder *b, plait_op op)
{
    value result = input(b, 0);
    for (int32_t i = 1; i < b->node->in_count; i++)
        result = op == PLAIT_OP_MAXIMUM ? greater_of(b, result, input(b, i))
                                        : applied(b, op, VALUES(result, input(b, i)));
    return result;
}

static void expand_variadic(builder *b)
{
    give(b, 0, combined_inputs(b, b->node->op->code));
}

static void expand_mean(builder *b)
{
    value sum = combined_inputs(b, PLAIT_OP_ADD);
    give(b, 0, APPLY(b, DIV, sum, scalar(b, sum->dtype, b->node->in_count)));
}

static void expand_where(builder *b)
{
    give(b, 0, APPLY(b, SELECT_V2, input(b, 0), input(b, 1), input(b, 2)));
}

static void expand_pow(builder *b)
{
    value x = input(b, 0), power = input(b, 1);
    const bool is_simple = dtype_is_float(x->dtype) && power->constant &&
                           plait_element_count(power) == 1 && power->rank <= x->rank;
    const double amount = is_simple ? real_at(b, power, 0) : 0;
    if (amount == 2)
        give(b, 0, APPLY(b, SQUARE, x));
    else if (amount == 3)
        give(b, 0, FORMULA(b, "x: square(x) * x", x));
    else if (amount == 0.5)
        give(b, 0, APPLY(b, SQRT, x));
    else if (dtype_is_float(power->dtype) && !dtype_is_float(x->dtype))
        give(b, 0,
             cast(b, APPLY(b, POW, cast(b, x, PLAIT_F64), cast(b, power, PLAIT_F64)), x->dtype));
    else
        give(b, 0, APPLY(b, POW, x, cast(b, power, x->dtype)));
}

static void expand_mod(builder *b)
{
    value x = input(b, 0), y = input(b, 1);
    if (!integer_attribute(b, "fmod", 0))
        give(b, 0, APPLY(b, FLOOR_MOD, x, y));
    else if (dtype_is_float(x->dtype))
        give(b, 0, FORMULA(b, "x, y: mod(abs(x), abs(y)) * sign(x)", x, y));
    else
        give(b, 0, FORMULA(b, "x, y: x - x / y * y", x, y));
}

/* A shift that is out of range leaves only the sign. */
static void expand_shift(builder *b)
{
    value x = input(b, 0), amount = input(b, 1);
    value bits = scalar(b, amount->dtype, 8.0 * (double)plait_dtype_bytes(x->dtype, 1));
    if (choice_attribute(b, "direction", "LEFT RIGHT") == 0)
        give(b, 0, APPLY(b, LEFT_SHIFT, x, amount));
    else if (dtype_is_signed_integer(x->dtype))
        give(b, 0,
             FORMULA(b, "x, n, bits: shift_right(x, where(n < 0 | n >= bits, bits - 1, n))", x,
                     amount, bits));
    else
        give(b, 0,
             FORMULA(b, "x, n, bits: where(n < bits, shift_right(x, n), 0)", x, amount, bits));
}

static void expand_bitwise_not(builder *b)
{
    value x = input(b, 0);
    give(b, 0,
         APPLY(b, BITWISE_XOR, x,
               scalar(b, x->dtype, dtype_is_signed_integer(x->dtype) ? -1 : INFINITY)));
}

static value clip_bound(builder *b, value x, const char *name, int32_t i)
{
    const onnx_attribute *older = attribute(b, name);
    value bound = older ? scalar(b, x->dtype, older->real) : optional(b, i);
    return bound ? squeezed(b, bound, ~0U) : NULL;
}

static void expand_clip(builder *b)
{
    value x = input(b, 0), low = clip_bound(b, x, "min", 1), high = clip_bound(b, x, "max", 2);
    if (is_number(b, low, 0) && is_number(b, high, 6)) {
        give(b, 0, APPLY(b, RELU6, x));
        return;
    }
    x = low ? greater_of(b, x, low) : x;
    give(b, 0, high ? APPLY(b, MINIMUM, x, high) : x);
}

static void expand_leaky_relu(builder *b)
{
    value x = input(b, 0);
    give(b, 0,
         mapped(b, PLAIT_OP_LEAKY_RELU, ATTRS(.alpha = real_attribute(b, "alpha", 0.01F)), x,
                VALUES(x)));
}

static value gelu(builder *b, value x)
{
    const bool approximate = b->node->op->code || choice_attribute(b, "approximate", "none tanh");
    return mapped(b, PLAIT_OP_GELU, ATTRS(.approximate = approximate), x, VALUES(x));
}

/* A second input is a bias. A code of 1 asks for the approximation by tanh. */
static void expand_gelu(builder *b)
{
    value x = input(b, 0), bias = optional(b, 1);
    give(b, 0, gelu(b, bias ? APPLY(b, ADD, x, bias) : x));
}

static void expand_gated_gelu(builder *b)
{
    give(b, 0, APPLY(b, MUL, gelu(b, input(b, 0)), input(b, 1)));
}

static void expand_is_inf(builder *b)
{
    value x = input(b, 0);
    const double high = integer_attribute(b, "detect_positive", 1) ? INFINITY : NAN;
    const double low = integer_attribute(b, "detect_negative", 1) ? -INFINITY : NAN;
    give(b, 0,
         FORMULA(b, "x, low, high: x == low | x == high", x, scalar(b, x->dtype, low),
                 scalar(b, x->dtype, high)));
}

static value converted(builder *b, value x, plait_dtype dtype)
{
    implemented(b, x->dtype == dtype || (x->dtype != PLAIT_STRING && dtype != PLAIT_STRING),
                "a cast of strings");
    return cast(b, x, dtype);
}

static void expand_cast(builder *b)
{
    NEED(b, integer_attribute(b, "to", 0), "it has no type to cast to");
    give(b, 0, converted(b, input(b, 0), type_attribute(b, "to", PLAIT_F32)));
}

static void expand_cast_like(builder *b)
{
    give(b, 0, converted(b, input(b, 0), input(b, 1)->dtype));
}

static void expand_bit_cast(builder *b)
{
    value x = input(b, 0);
    const plait_dtype dtype = type_attribute(b, "to", x->dtype);
    NEED(b, plait_dtype_bytes(dtype, 8) == plait_dtype_bytes(x->dtype, 8),
         "the two types differ in size");
    give(b, 0, mapped(b, PLAIT_OP_BITCAST, NULL, TYPED(dtype), VALUES(x)));
}

static void expand_dropout(builder *b)
{
    value x = input(b, 0), ratio = optional(b, 1), training = optional(b, 2);
    implemented(b, !training || !integer_at(b, training, 0) || is_number(b, ratio, 0), "training");
    give(b, 0, x);
    if (gives(b, 1))
        give(b, 1,
             filled(b, shape_of(x), scalar(b, b->node->opset < 10 ? x->dtype : PLAIT_BOOL, 1)));
}

#define UNARY(name, op)                           \
    {                                             \
        name, expand_unary, .code = PLAIT_OP_##op \
    }
#define BINARY(name, op)                           \
    {                                              \
        name, expand_binary, .code = PLAIT_OP_##op \
    }
#define VARIADIC(name, op)                           \
    {                                                \
        name, expand_variadic, .code = PLAIT_OP_##op \
    }
#define DEFINED(name, text)                     \
    {                                           \
        name, expand_formula, .formula = (text) \
    }

const onnx_op onnx_elementwise_ops[] = {
    BINARY("Add", ADD),
    BINARY("And", LOGICAL_AND),
    BINARY("BitwiseAnd", BITWISE_AND),
    BINARY("BitwiseOr", BITWISE_OR),
    BINARY("BitwiseXor", BITWISE_XOR),
    BINARY("Div", DIV),
    BINARY("Equal", EQUAL),
    BINARY("Greater", GREATER),
    BINARY("GreaterOrEqual", GREATER_EQUAL),
    BINARY("Less", LESS),
    BINARY("LessOrEqual", LESS_EQUAL),
    BINARY("Mul", MUL),
    BINARY("Or", LOGICAL_OR),
    BINARY("PRelu", PRELU),
    BINARY("Sub", SUB),
    BINARY("Xor", NOT_EQUAL),
    VARIADIC("Max", MAXIMUM),
    VARIADIC("Min", MINIMUM),
    VARIADIC("Sum", ADD),
    UNARY("Abs", ABS),
    UNARY("Ceil", CEIL),
    UNARY("Cos", COS),
    UNARY("Erf", ERF),
    UNARY("Exp", EXP),
    UNARY("Floor", FLOOR),
    UNARY("HardSwish", HARD_SWISH),
    UNARY("Log", LOG),
    UNARY("Neg", NEG),
    UNARY("Not", LOGICAL_NOT),
    UNARY("Relu", RELU),
    UNARY("Round", ROUND),
    UNARY("Sigmoid", LOGISTIC),
    UNARY("Sign", SIGN),
    UNARY("Sin", SIN),
    UNARY("Sqrt", SQRT),
    UNARY("Tanh", TANH),
    DEFINED("Acos", "x: atan2(sqrt((1 - x) * (1 + x)), x)"),
    DEFINED("Acosh", "x: log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))"),
    DEFINED("Asin", "x: atan2(x, sqrt((1 - x) * (1 + x)))"),
    DEFINED("Asinh",
            "x: sign(x) * log1p(abs(x) + abs(x) / (1 / abs(x) + sqrt(1 + 1 / square(x))))"),
    DEFINED("Atan", "x: atan2(x, 1)"),
    DEFINED("Atanh", "x: sign(x) * log1p(2 * odds(abs(x))) * 0.5"),
    DEFINED("Celu", "x: max(x, 0) + min({alpha 1} * expm1(x / {alpha 1}), 0)"),
    DEFINED("Cosh", "x: cosh(x)"),
    DEFINED("Elu", "x: where(x < 0, {alpha 1} * (exp(x) - 1), x)"),
    DEFINED("Expm1", "x: expm1(x)"),
    DEFINED("HardSigmoid", "x: clamp_0_1(x * {alpha 0.2} + {beta 0.5})"),
    DEFINED("IsNaN", "x: x != x"),
    DEFINED("Log1p", "x: log1p(x)"),
    DEFINED("Mish", "x: x * tanh(softplus(x))"),
    DEFINED("Reciprocal", "x: 1 / x"),
    DEFINED("Selu", "x: {gamma 1.05070102} * where(x > 0, x, {alpha 1.67326319} * expm1(x))"),
    DEFINED("Shrink",
            "x: where(x < -{lambd 0.5}, x + {bias 0}, where(x > {lambd 0.5}, x - {bias 0}, 0))"),
    DEFINED("Sinh", "x: tanh(x) * cosh(x)"),
    DEFINED("Softplus", "x: softplus(x)"),
    DEFINED("Softsign", "x: x / (1 + abs(x))"),
    DEFINED("SwiGLU", "x, y: x * sigmoid(x * {alpha 1}) * y"),
    DEFINED("Swish", "x: x * sigmoid(x * {alpha 1})"),
    DEFINED("Tan", "x: sin(x) / cos(x)"),
    DEFINED("ThresholdedRelu", "x: where(x > {alpha 1}, x, 0)"),
    { "BitCast", expand_bit_cast, .traits = ONNX_OWN_TYPES },
    { "BitShift", expand_shift },
    { "BitwiseNot", expand_bitwise_not },
    { "Cast", expand_cast, .traits = ONNX_OWN_TYPES },
    { "CastLike", expand_cast_like, .traits = ONNX_OWN_TYPES },
    { "Clip", expand_clip },
    { "Dropout", expand_dropout, INPUT(1) | INPUT(2) },
    { "GeGLU", expand_gated_gelu },
    { "Gelu", expand_gelu },
    { "IsInf", expand_is_inf },
    { "LeakyRelu", expand_leaky_relu },
    { "Mean", expand_mean },
    { "Mod", expand_mod },
    { "Pow", expand_pow },
    { "Where", expand_where },
    { "BiasGelu", expand_gelu, .traits = ONNX_MICROSOFT },
    { "FastGelu", expand_gelu, .traits = ONNX_MICROSOFT, .code = 1 },
    { "Gelu", expand_gelu, .traits = ONNX_MICROSOFT },
    { "QuickGelu", expand_formula, .traits = ONNX_MICROSOFT,
      .formula = "x: x * sigmoid(x * {alpha 1.702})" },
    { NULL },
};
