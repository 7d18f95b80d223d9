/* Flex operators that are formulas of their inputs' elements. */
#include "import/decompose/site.h"

#include <math.h>

enum { X, Y };

static int32_t number_like(emitter *e, int32_t x, double value)
{
    return emit_scalar(e, emit_dtype(e, x), value);
}

static int32_t erf_complement(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, SUB, number_like(e, X, 1), EMIT(e, ERF, X));
}

static int32_t reciprocal(emitter *e, site *at)
{
    (void)at;
    return emit_arithmetic(e, PLAIT_OP_DIV, NULL, LIST(number_like(e, X, 1), X));
}

static int32_t tangent(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, DIV, EMIT(e, SIN, X), EMIT(e, COS, X));
}

static int32_t arc_tangent(emitter *e, site *at)
{
    (void)at;
    return EMIT_BY(e, ATAN2, X, 1);
}

static int32_t hyperbolic_cosine(emitter *e, site *at)
{
    (void)at;
    return EMIT_BY(e, MUL, EMIT(e, ADD, EMIT(e, EXP, X), EMIT(e, EXP, EMIT(e, NEG, X))), 0.5);
}

/* A difference of exponentials would lose its digits near 0. */
static int32_t hyperbolic_sine(emitter *e, site *at)
{
    return EMIT(e, MUL, EMIT(e, TANH, X), hyperbolic_cosine(e, at));
}

static int32_t softplus(emitter *e, site *at)
{
    (void)at;
    const int32_t small = EMIT(e, EXP, EMIT(e, NEG, EMIT(e, ABS, X)));
    return EMIT(e, ADD, EMIT(e, RELU, X), EMIT(e, LOG, EMIT_BY(e, ADD, small, 1)));
}

static int32_t softsign(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, DIV, X, EMIT_BY(e, ADD, EMIT(e, ABS, X), 1));
}

static int32_t selu(emitter *e, site *at)
{
    (void)at;
    const double scale = 1.0507009873554805, alpha = 1.6732632423543772;
    return EMIT_BY(e, MUL, EMIT_WITH(e, LEAKY_RELU, WITH(.alpha = (float)alpha), EMIT(e, ELU, X)),
                   scale);
}

static int32_t is_nan(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, NOT_EQUAL, X, X);
}

static int32_t against_infinity(emitter *e, site *at)
{
    return emit_by_number(e, at->op, EMIT(e, ABS, X), INFINITY);
}

static int32_t zero_where_y_is(emitter *e, site *at)
{
    return EMIT(e, SELECT_V2, EMIT_BY(e, EQUAL, Y, 0), number_like(e, X, 0),
                emit_op(e, at->op, NULL, at->in));
}

static int32_t truncated_quotient(emitter *e, site *at)
{
    (void)at;
    const int32_t quotient = EMIT(e, DIV, X, Y);
    if (!dtype_is_float(emit_dtype(e, X)))
        return quotient;
    return EMIT(e, SELECT_V2, EMIT_BY(e, LESS, quotient, 0), EMIT(e, CEIL, quotient),
                EMIT(e, FLOOR, quotient));
}

static int32_t clip(emitter *e, site *at)
{
    enum { LOW = 1, HIGH };
    (void)at;
    return EMIT(e, MAXIMUM, EMIT(e, MINIMUM, X, HIGH), LOW);
}

static int32_t invert_bits(emitter *e, site *at)
{
    (void)at;
    return EMIT_BY(e, BITWISE_XOR, X, dtype_is_signed_integer(emit_dtype(e, X)) ? -1 : INFINITY);
}

/* TensorFlow stops a shift at the top bit. */
static int32_t shift_left(emitter *e, site *at)
{
    (void)at;
    const double top = 8 * (double)plait_dtype_bytes(emit_dtype(e, X), 1) - 1;
    return EMIT(e, LEFT_SHIFT, X, EMIT_BY(e, MINIMUM, EMIT_BY(e, MAXIMUM, Y, 0), top));
}

static int32_t joined_parts(emitter *e, site *at)
{
    (void)at;
    return complex_of(e, X, Y);
}

static int32_t conjugate(emitter *e, site *at)
{
    (void)at;
    return complex_conjugate(e, X);
}

static int32_t angle(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, ATAN2, complex_imaginary(e, X), complex_real(e, X));
}

const rule flex_function_rules[] = {
    { "Erfc", erf_complement, 1 },
    { "Reciprocal", reciprocal, 1 },
    { "Inv", reciprocal, 1 },
    { "Tan", tangent, 1 },
    { "Atan", arc_tangent, 1 },
    { "Cosh", hyperbolic_cosine, 1 },
    { "Sinh", hyperbolic_sine, 1 },
    { "Softplus", softplus, 1 },
    { "Softsign", softsign, 1 },
    { "Selu", selu, 1 },
    { "IsNan", is_nan, 1 },
    RULE("IsInf", against_infinity, 1, EQUAL),
    RULE("IsFinite", against_infinity, 1, LESS),
    RULE("DivNoNan", zero_where_y_is, 2, DIV),
    RULE("MulNoNan", zero_where_y_is, 2, MUL),
    { "TruncateDiv", truncated_quotient, 2 },
    { "ClipByValue", clip, 3 },
    { "Invert", invert_bits, 1 },
    { "LeftShift", shift_left, 2 },
    { "Complex", joined_parts, 2 },
    { "Conj", conjugate, 1 },
    { "Angle", angle, 1 },
    { NULL },
};
